"""A submission's own page, and the part of it that a browser fetches again as grading goes on."""

from fastapi import APIRouter, Request, Response

from app.web.identity import Caller
from app.web.rendering import render, render_fragment
from app.web.site import ThisSite
from store import submissions

router = APIRouter()


@router.get("/submissions/{submission_id}")
def submission_page(request: Request, site: ThisSite, caller: Caller, submission_id: str) -> Response:
    submission = site.submission(submission_id, caller)
    with site.database.transaction() as session:
        source = submissions.source(session, submission)
    return render(request, "submission.html", submission=submission, source=source)


@router.get("/submissions/{submission_id}/result")
def result_fragment(site: ThisSite, caller: Caller, submission_id: str) -> Response:
    return render_fragment("result.html", submission=site.submission(submission_id, caller))
