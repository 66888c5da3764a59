"""What a worker does with one claimed submission."""

import structlog
from sqlalchemy.exc import SQLAlchemyError

from grader.judge import Grader
from grader.problems import Catalog, Problem, UnknownProblemError
from grader.results import CaseResult, Result, Verdict
from store import queue
from store.database import Database
from store.queue import Job

log = structlog.get_logger()


def grade(job: Job, grader: Grader, catalog: Catalog, database: Database) -> None:
    """Grade and store the result. If this raises, the lease runs out and the job is tried again."""
    job_log = log.bind(submission=job.submission_id, problem=job.problem, attempt=job.attempt)

    def record_case(case: CaseResult) -> None:
        try:
            with database.transaction() as session:
                queue.record_case(session, job, case)
        except SQLAlchemyError as error:
            job_log.warning("could not store progress", error=str(error))

    try:
        problem = _problem_of(job, catalog)
    except LookupError as error:
        summary = f"{error} This does not count against you."
        result = Result(verdict=Verdict.INTERNAL_ERROR, summary=summary, device=grader.device)
    else:
        result = grader.grade(
            problem,
            job.source,
            mode=job.mode,
            seed=job.seed,
            on_case=record_case,
            inputs=job.inputs,
            language=job.language,
        )

    with database.transaction() as session:
        stored = queue.finish(session, job, result)

    if stored:
        job_log.info("graded", verdict=result.verdict.value, seconds=round(result.seconds, 2))
    else:
        job_log.warning("dropped a result, since the lease is no longer held")


def _problem_of(job: Job, catalog: Catalog) -> Problem:
    """The very problem that the learner saw. Raises LookupError if its folder has changed since the claim."""
    try:
        problem = catalog.get(job.problem)
    except UnknownProblemError:
        raise LookupError("The worker does not have this problem.") from None

    if problem.version != job.problem_version:
        raise LookupError(
            f"This was submitted to version {job.problem_version} of the problem, and the worker has version "
            f"{problem.version}, so it was not graded. Submit again, and tell an instructor if it recurs."
        )
    if job.language not in problem.languages:
        raise LookupError(f"The worker's copy of this problem does not take {job.language.label}.")
    return problem
