"""What a worker does with one claimed submission."""

import structlog
from sqlalchemy.exc import SQLAlchemyError

from grader.judge import Grader
from grader.problems import Catalog, UnknownProblemError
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
        problem = catalog.get(job.problem)
    except UnknownProblemError:
        version = None
        summary = "The worker does not have this problem. This does not count against you."
        result = Result(verdict=Verdict.INTERNAL_ERROR, summary=summary, device=grader.device)
    else:
        version = problem.version
        result = grader.grade(
            problem, job.source, mode=job.mode, seed=job.seed, on_case=record_case, inputs=job.inputs
        )

    with database.transaction() as session:
        stored = queue.finish(session, job, result, version)

    if stored:
        job_log.info("graded", verdict=result.verdict.value, seconds=round(result.seconds, 2))
    else:
        job_log.warning("dropped a result, since the lease is no longer held")
