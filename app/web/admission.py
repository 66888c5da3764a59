"""From a request to a queued submission, or to a refusal that says why."""

import hashlib
import json
import math
from collections.abc import Mapping
from datetime import datetime, timedelta

import structlog
from fastapi import HTTPException
from sqlalchemy.orm import Session

from app import wording
from app.courses import listing
from app.web.constraints import allowed_inputs
from app.web.schemas import NewSubmission
from app.web.site import Site
from app.web.visible_problems import VisibleProblems
from grader.languages import Language
from grader.problems import Problem
from grader.results import Mode
from grader.source import SourceError, SourceTooLargeError, clean_source
from store import batches, history, quotas, submissions, users
from store.clock import on_shared_clock
from store.submissions import Retry, Submission
from store.users import User

KEY_REUSED = "Idempotency-Key: You have used this key for another request."
SINGLES_PER_SERVICE = 200
"""Each has a place in the queue that learners see, which is sorted for every claim."""

_QUEUE_FULL_WAIT = timedelta(seconds=5)

log = structlog.get_logger()


def admit(
    site: Site,
    visible: VisibleProblems,
    author: User,
    new: NewSubmission,
    idempotency_key: str | None,
    arrival: datetime,
) -> Submission:
    """A repeated request gets its first submission, whatever has changed since."""
    retry = Retry(idempotency_key, fingerprint(vars(new))) if idempotency_key else None
    with site.database.transaction() as session:
        if earlier := _earlier(session, author, retry):
            return earlier

        arrived_at = on_shared_clock(session, arrival)

    problem = visible.get(new.problem)
    language = language_for(problem, new.language)
    source = _source(new)
    if new.inputs is not None and new.mode != Mode.RUN:
        raise HTTPException(422, 'inputs: Your own inputs need the mode "run".')
    inputs = None if new.inputs is None else allowed_inputs(problem, new.inputs)

    gpu = gpu_for(site, problem, language, new.gpu)

    with site.database.transaction() as session:
        # Or requests could pass a limit together.
        users.lock_active(session, author)
        if earlier := _earlier(session, author, retry):
            return earlier

        _check_quotas(session, site, author)
        if new.mode is Mode.PROFILE:
            _check_attempt_limit(session, author, problem, source)

        submission = submissions.add(
            session,
            author,
            problem=problem.slug,
            problem_version=problem.version,
            language=language,
            mode=new.mode,
            source=source,
            inputs=inputs,
            wanted_gpu=gpu,
            retry=retry,
            arrived_at=arrived_at,
        )

    log.info("queued", submission=submission.id, problem=problem.slug, user=author.name)
    site.broker.wake_a_worker()
    return submission


def fingerprint(request: Mapping[str, object]) -> str:
    return hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()


def _earlier(session: Session, author: User, retry: Retry | None) -> Submission | None:
    try:
        return submissions.find_retried(session, author, retry) if retry else None
    except submissions.KeyReusedError:
        raise HTTPException(422, KEY_REUSED) from None


def language_for(problem: Problem, wanted: Language | None) -> Language:
    language = wanted or problem.languages[0]
    if language not in problem.languages:
        raise HTTPException(422, f"language: {wording.language_not_taken(problem, language)}")
    return language


def _source(new: NewSubmission) -> str:
    try:
        return clean_source(new.source)
    except SourceError as error:
        raise HTTPException(413 if isinstance(error, SourceTooLargeError) else 422, str(error)) from None


def gpu_for(site: Site, problem: Problem, language: Language, wanted: str | None) -> str | None:
    """The full name of the model that is wanted, if one is. Refuses what no live worker could take."""
    if language not in site.open_languages():
        raise HTTPException(409, wording.no_worker_for(language))
    gpu = None if wanted is None else _live_gpu(site, wanted, language)
    if need := site.unmet_need(problem.slug, language, gpu):
        raise HTTPException(409, f"{need} Your code is not the cause.")
    return gpu


def _live_gpu(site: Site, wanted: str, language: Language) -> str:
    """The full name of the model that `wanted` is, or is a part of."""
    models = site.gpu_models(language)
    wanted = wanted.strip().casefold()
    if not wanted:
        raise HTTPException(422, "gpu: Name a model, or leave this out.")

    exact = [model for model in models if wanted == model.casefold()]
    matching = exact or [model for model in models if wanted in model.casefold()]

    if len(matching) > 1:
        raise HTTPException(422, f"gpu: This could be {' or '.join(matching)}.")
    if not matching:
        choice = f"There is {', '.join(models)}." if models else "None with any GPU is."
        raise HTTPException(409, f"No worker with this GPU is up for {language.label}. {choice}")
    return matching[0]


def check_service_quota(session: Session, site: Site, service: User, count: int) -> None:
    most = site.limits.queued_per_service
    waiting = quotas.queued(session, service) + batches.queued(session, service)
    if waiting + count > most:
        raise _too_many(f"You may have {most:,} submissions waiting, and have {waiting:,}.", _QUEUE_FULL_WAIT)


def _check_quotas(session: Session, site: Site, author: User) -> None:
    limits = site.limits
    if author.is_service:
        check_service_quota(session, site, author, 1)
        if quotas.queued(session, author) >= SINGLES_PER_SERVICE:
            message = f"You may have {SINGLES_PER_SERVICE} submissions waiting outside batches. Send a batch."
            raise _too_many(message, _QUEUE_FULL_WAIT)
        return

    if quotas.queued(session, author) >= limits.queued_per_user:
        message = f"You may have {limits.queued_per_user} submissions waiting. Let one start, or cancel one."
        raise _too_many(message, _QUEUE_FULL_WAIT)

    if wait := quotas.time_until_below(session, author, limits.submissions_per_minute, timedelta(minutes=1)):
        raise _too_many(f"You may make {limits.submissions_per_minute} submissions a minute.", wait)


def _check_attempt_limit(session: Session, author: User, problem: Problem, source: str) -> None:
    """A profile is graded on the hidden cases, and so would be an attempt that is not counted."""
    is_limited = listing.limits_attempts(session, author, problem.slug)
    if is_limited and not history.was_accepted(session, author, problem.slug, source):
        message = (
            "An assignment limits your attempts here, so you can profile only a source that was accepted."
        )
        raise HTTPException(409, message)


def _too_many(message: str, wait: timedelta) -> HTTPException:
    seconds = math.ceil(wait.total_seconds())
    return HTTPException(429, f"{message} Try again in {seconds} s.", {"Retry-After": str(seconds)})
