"""What a worker does with one claimed submission."""

import threading
import time
from contextlib import suppress
from contextvars import copy_context
from dataclasses import replace
from functools import partial

import structlog
from sqlalchemy.exc import OperationalError, SQLAlchemyError
from structlog.contextvars import bound_contextvars

from grader.errors import Cancelled, GraderError
from grader.judge import Grader
from grader.judge.background import Background
from grader.problems import Catalog, Problem, UnknownProblemError
from grader.results import CaseResult, Result, Verdict
from store import model_times, queue
from store.database import Database
from store.queue import Job
from workers import model_timing

_STORE_SECONDS = 120

log = structlog.get_logger()


def grade(
    job: Job, grader: Grader, catalog: Catalog, database: Database, cancel: threading.Event | None = None
) -> None:
    """Grade and store the result, unless `cancel` is set first.

    Raises `GraderError` if the device has broken, and hands the job back. After any other exception the lease
    runs out and the job is tried again.
    """
    with bound_contextvars(submission=job.submission_id, problem=job.problem, attempt=job.attempt):
        log.info("claimed")
        try:
            result = _result_of(job, grader, catalog, database, cancel)
        except Cancelled:
            log.info("stopped, since it was cancelled or the lease was lost")
            return

        if _may_be_the_devices_fault(result):
            try:
                grader.self_test()
            except GraderError:
                with suppress(SQLAlchemyError), database.transaction() as session:
                    queue.abandon(session, job)
                raise

        if _store(job, result, database):
            log.info("graded", verdict=result.verdict.value, seconds=round(result.seconds, 2))
            _have_the_model_timed(job, result, catalog, database)
        else:
            log.warning("dropped a result, since the lease is no longer held")


def _result_of(
    job: Job, grader: Grader, catalog: Catalog, database: Database, cancel: threading.Event | None
) -> Result:
    def record_case(case: CaseResult) -> None:
        try:
            with database.transaction() as session:
                queue.record_case(session, job, case)
        except SQLAlchemyError as error:
            log.warning("could not store progress", error=str(error))

    try:
        problem = _problem_of(job, catalog)
    except LookupError as error:
        summary = f"{error} This does not count against you."
        return Result(verdict=Verdict.INTERNAL_ERROR, summary=summary, device=grader.device)

    # The grading does not wait for its progress to be stored. The result replaces what is left unwritten.
    # Nobody can watch a batch's item.
    with Background[None](threads=1) as progress:

        def report(case: CaseResult) -> None:
            progress.submit(partial(copy_context().run, record_case, case))

        return grader.grade(
            problem,
            job.source,
            mode=job.mode,
            seed=job.seed,
            on_case=report if job.options is None else None,
            inputs=job.inputs,
            language=job.language,
            author=None if job.user_id is None else f"user {job.user_id}",
            cancel=cancel,
            options=job.options,
        )


def _may_be_the_devices_fault(result: Result) -> bool:
    if result.verdict is Verdict.INTERNAL_ERROR:
        return True

    is_reported = result.failure is not None and result.failure.device_fault
    is_on_gpu = result.device is not None and result.device.kind == "gpu"
    verdicts = {result.verdict, *(group.verdict for group in result.groups)}
    is_at_a_limit = bool(verdicts & {Verdict.TIME_LIMIT, Verdict.MEMORY_LIMIT})
    has_crashed_group = any(group.verdict is Verdict.RUNTIME_ERROR for group in result.groups)
    return is_on_gpu and (is_reported or is_at_a_limit or has_crashed_group)


def _store(job: Job, result: Result, database: Database) -> bool:
    """Outlasts a restart of the database, which so costs no attempt."""
    deadline = time.monotonic() + _STORE_SECONDS
    while True:
        try:
            with database.transaction() as session:
                return queue.finish(session, job, result)
        except OperationalError as error:
            if time.monotonic() > deadline:
                raise
            log.warning("could not store the result yet", error=str(error))
            time.sleep(1)


def _have_the_model_timed(job: Job, result: Result, catalog: Catalog, database: Database) -> None:
    """Credit for speed needs its time, and this version of the problem may be gone when that is asked."""
    if result.timing is None or job.service_id is not None:
        return

    setting = model_times.Setting(job.problem, job.problem_version, job.language, result.timing.gpu)
    with suppress(LookupError):
        model_timing.request(database, _problem_of(job, catalog), setting)


def _problem_of(job: Job, catalog: Catalog) -> Problem:
    """The very problem that the learner saw. Raises LookupError if its folder has changed since the claim."""
    try:
        problem = catalog.get(job.problem, job.problem_version)
    except UnknownProblemError:
        raise LookupError("The worker does not have this problem.") from None

    if problem.version != job.problem_version:
        raise LookupError(
            f"This was submitted to version {job.problem_version} of the problem, and the worker has version "
            f"{problem.version}, so it was not graded. Submit again, and tell an instructor if it recurs."
        )

    # A starter is no part of the version, so the job's may have been taken away since.
    if job.language not in problem.languages:
        return replace(problem, starters={**problem.starters, job.language: ""})
    return problem
