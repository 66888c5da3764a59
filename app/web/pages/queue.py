"""The admins' view of the workers and the queue."""

from collections.abc import Mapping
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import RedirectResponse

from app.web.identity import Admin
from app.web.rendering import render
from app.web.site import ThisSite
from grader.results import Mode
from store import heartbeats, overview
from store.models import Status
from store.overview import Worker

_PAGE_LENGTH = 50
_LISTED_GONE = 20
"""A worker that keeps crashing leaves a row each time."""

Page = Annotated[int, Query(ge=1, le=1_000_000)]

router = APIRouter()


@router.get("/admin/queue")
def queue_page(request: Request, site: ThisSite, _admin: Admin, page: Page = 1) -> Response:
    with site.database.transaction() as session:
        backlogs = overview.backlogs(session)
        queued = sum(backlogs[Status.QUEUED, mode].count for mode in Mode)
        # The queue may have shrunk since the link was drawn.
        last_page = max(queued - 1, 0) // _PAGE_LENGTH + 1
        page = min(page, last_page)

        waiting = overview.waiting(session, _PAGE_LENGTH, skip=(page - 1) * _PAGE_LENGTH)
        workers, in_background = overview.workers(session), overview.in_background(session)

    heard = [worker for worker in workers if worker.silence < heartbeats.SILENCE]
    gone = sorted(workers, key=lambda worker: worker.silence)[len(heard) :]
    listed = heard + gone[:_LISTED_GONE]
    versions = {problem.slug: problem.version for problem in site.catalog.problems()}

    return render(
        request,
        "queue/page.html",
        workers=[(worker, _differences(worker, versions)) for worker in listed],
        unlisted=len(workers) - len(listed),
        waiting=waiting,
        queued=queued,
        in_background=in_background,
        running=sum(backlogs[Status.RUNNING, mode].count for mode in Mode),
        page=page,
        last_page=last_page,
    )


@router.post("/admin/queue/{submission_id}/cancel")
def cancel_submission(site: ThisSite, admin: Admin, submission_id: str, page: Page = 1) -> Response:
    site.cancel(site.submission(submission_id, admin), admin)
    return RedirectResponse(f"/admin/queue?page={page}", 303)


def _differences(worker: Worker, ours: Mapping[str, str]) -> dict[str, str]:
    """For each problem that the worker does not have as the web process does, what it has."""
    theirs = worker.abilities.problem_versions
    return {
        slug: f"{theirs.get(slug, 'missing')} there, {ours.get(slug, 'missing')} here"
        for slug in sorted(ours.keys() | theirs.keys())
        if ours.get(slug) != theirs.get(slug)
    }
