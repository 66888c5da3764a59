"""The REST API."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import nullcontext
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Query, Request, Response

from app.web.admission import admit
from app.web.arrival import Arrival
from app.web.constraints import examples_of
from app.web.events import event_stream
from app.web.identity import Anyone, Caller
from app.web.schemas import (
    Leaderboard,
    NewSubmission,
    ProblemDetail,
    ProblemSummary,
    SubmissionList,
    SubmissionState,
    TrackState,
    refusals,
)
from app.web.site import ThisSite
from app.web.tracks import progress_by_language, shown_tracks
from app.web.visible_problems import Visible
from app.web.watcher import Watcher
from grader.languages import Language
from grader.results import Mode
from store import history, leaderboard, regrade_copies
from store.regrade_copies import EarlierResult
from store.submissions import Submission

MAX_WAIT_SECONDS = 60
_HANG_UP_CHECK_SECONDS = 5

router = APIRouter()


def _own_submission(site: ThisSite, caller: Caller, submission_id: str) -> Submission:
    return site.submission(submission_id, caller)


OwnSubmission = Annotated[Submission, Depends(_own_submission)]


async def _room_for_a_stream(
    site: ThisSite, caller: Caller, submission: OwnSubmission
) -> AsyncIterator[None]:
    """Held until the response has ended. The stream of a final submission ends at once, and needs none."""
    is_final = submission.status.is_final
    with nullcontext() if is_final else site.waits.one_for(caller, site.limits.streams_per_user):
        yield


@router.get("/api/v1/problems")
def list_problems(site: ThisSite, visible: Visible) -> list[ProblemSummary]:
    """In the order of the learning path."""
    workers = site.workers()
    return [ProblemSummary.of(problem, workers) for problem in visible.problems]


@router.get("/api/v1/tracks")
def list_tracks(site: ThisSite, visible: Visible, visitor: Anyone) -> list[TrackState]:
    """In the order of the front page. Every problem is in at least one."""
    with site.database.transaction() as session:
        progress = progress_by_language(session, visitor)

    return [
        TrackState(
            slug=track.slug,
            title=track.title,
            summary=track.summary,
            language=track.language,
            problems=tuple(step.problem.slug for step in track.steps),
            solved=tuple(step.problem.slug for step in track.solved),
            next=track.next_step.problem.slug if track.next_step else None,
        )
        for track in shown_tracks(visible, progress)
    ]


@router.get("/api/v1/problems/{slug}", responses=refusals(404, 422))
def get_problem(site: ThisSite, visible: Visible, slug: str) -> ProblemDetail:
    problem = visible.get(slug)
    detail = ProblemDetail.of(problem, site.workers())
    related = tuple(filter(visible.titles.__contains__, detail.related))
    return detail.model_copy(update={"related": related, "examples": examples_of(problem)})


@router.get("/api/v1/problems/{slug}/leaderboard", responses=refusals(404, 422))
def get_leaderboard(
    site: ThisSite,
    visible: Visible,
    slug: str,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    offset: Annotated[int, Query(ge=0, le=1_000_000)] = 0,
    language: Language | None = None,
) -> Leaderboard:
    """Each user's best time on the problem's current version."""
    problem = visible.get(slug)
    with site.database.transaction() as session:
        boards = leaderboard.boards(session, problem.slug, problem.version, limit, offset, language=language)
    return Leaderboard(problem=problem.slug, version=problem.version, boards=boards)


@router.post(
    "/api/v1/submissions", status_code=202, responses=refusals(400, 401, 403, 404, 409, 413, 422, 429)
)
def submit(
    arrival: Arrival,
    site: ThisSite,
    visible: Visible,
    caller: Caller,
    new: NewSubmission,
    response: Response,
    idempotency_key: Annotated[str | None, Header(max_length=255, pattern="^[ -~]*$")] = None,
) -> SubmissionState:
    """Queue a solution. Once this has answered, the submission will get a verdict.

    A request that is sent again with the same `Idempotency-Key` gets the same submission.
    """
    submission = admit(site, visible, caller, new, idempotency_key, arrival)
    response.headers["Location"] = f"/api/v1/submissions/{submission.id}"
    return SubmissionState.of(submission, site.obstacle(submission), site.source(submission))


@router.get("/api/v1/submissions", responses=refusals(401, 404, 422))
def list_submissions(
    site: ThisSite,
    visible: Visible,
    caller: Caller,
    problem: str | None = None,
    mode: Mode | None = None,
    before: Annotated[str | None, Query(description="The id of the last one that you have seen.")] = None,
    limit: Annotated[int, Query(ge=1, le=200)] = 50,
) -> SubmissionList:
    """Your own, without their sources and results."""
    slug = visible.get(problem).slug if problem else None
    last_seen = site.submission(before, caller).id if before else None
    modes = [mode] if mode else list(Mode)
    with site.database.transaction() as session:
        found = history.recent(session, caller, limit + 1, problem=slug, modes=modes, before=last_seen)

    next_before = found[limit - 1].id if len(found) > limit else None
    return SubmissionList(submissions=tuple(found[:limit]), next_before=next_before)


@router.get("/api/v1/submissions/{submission_id}", responses=refusals(401, 404, 422, 429))
async def get_submission(
    request: Request,
    site: ThisSite,
    caller: Caller,
    submission: OwnSubmission,
    wait: Annotated[float, Query(ge=0, le=MAX_WAIT_SECONDS)] = 0,
) -> SubmissionState:
    """Answers as soon as the submission has finished or been cancelled, or after `wait` seconds."""
    if wait and not submission.status.is_final:
        with site.waits.one_for(caller, site.limits.streams_per_user):
            submission = await _once_final(request, site.watcher, submission, wait)

    source = await asyncio.to_thread(site.source, submission)
    return SubmissionState.of(submission, await site.watcher.obstacle(submission), source)


async def _once_final(request: Request, watcher: Watcher, submission: Submission, wait: float) -> Submission:
    deadline = time.monotonic() + wait
    while not submission.status.is_final and (left := deadline - time.monotonic()) > 0:
        if watcher.is_closed or await request.is_disconnected():
            break
        submission = await watcher.changed(submission, min(left, _HANG_UP_CHECK_SECONDS)) or submission
    return submission


@router.get("/api/v1/submissions/{submission_id}/earlier-results", responses=refusals(401, 404, 422))
def list_earlier_results(site: ThisSite, submission: OwnSubmission) -> list[EarlierResult]:
    """Those that regrades have replaced, the latest first."""
    with site.database.transaction() as session:
        return regrade_copies.earlier_results(session, submission)


@router.post("/api/v1/submissions/{submission_id}/cancel", responses=refusals(401, 403, 404, 409, 422))
def cancel_submission(site: ThisSite, caller: Caller, submission: OwnSubmission) -> SubmissionState:
    """End a submission that is queued or running. Its author and admins may."""
    return SubmissionState.of(site.cancel(submission, caller), source=site.source(submission))


@router.get(
    "/api/v1/submissions/{submission_id}/events",
    response_class=Response,
    responses={200: {"content": {"text/event-stream": {"schema": {"type": "string"}}}}}
    | refusals(401, 404, 422, 429),
    dependencies=[Depends(_room_for_a_stream)],
)
async def stream_submission(site: ThisSite, submission: OwnSubmission) -> Response:
    """The submission now and after each change, in events named by its status, until a final one.

    Each event holds the whole submission, so a client that reconnects has missed nothing. Only the
    final one has its source.
    """
    return event_stream(site, submission)
