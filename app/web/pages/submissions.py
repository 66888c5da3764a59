"""The list of submissions, a submission's own page, and the parts of it that a browser fetches apart."""

from typing import Literal

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import PlainTextResponse

from app.courses import courses, reviews
from app.web.comparison import compare
from app.web.identity import Caller
from app.web.rendering import render, render_fragment
from app.web.site import ThisSite, may_cancel
from app.web.visible_problems import Visible
from grader.results import Mode
from store import history, regrade_copies, submissions

_PAGE_LENGTH = 50

router = APIRouter()


@router.get("/submissions")
def submission_list(
    request: Request,
    site: ThisSite,
    visible: Visible,
    caller: Caller,
    everyone: bool = False,
    runs: bool = False,
    problem: str = "",
    before: str = "",
) -> Response:
    with site.database.transaction() as session:
        reads_others = caller.is_staff or any(course.staff for course in courses.of_user(session, caller))
    if everyone and not reads_others:
        raise HTTPException(403, "Only a course's staff and admins can see other people's submissions.")

    runs = runs and not everyone
    modes = [Mode.RUN if runs else Mode.SUBMIT]
    slug = visible.get(problem).slug if problem else None
    last_seen = site.submission(before, caller).id if before else None
    with site.database.transaction() as session:
        attempts = history.recent(
            session, caller, _PAGE_LENGTH + 1, everyone=everyone, problem=slug, modes=modes, before=last_seen
        )

    return render(
        request,
        "submissions.html",
        attempts=attempts[:_PAGE_LENGTH],
        has_older=len(attempts) > _PAGE_LENGTH,
        everyone=everyone,
        runs=runs,
        reads_others=reads_others,
        problem=problem,
        before=before,
        titles=visible.titles,
    )


@router.get("/submissions/{submission_id}")
def submission_page(
    request: Request, site: ThisSite, visible: Visible, caller: Caller, submission_id: str
) -> Response:
    submission = site.submission(submission_id, caller)
    with site.database.transaction() as session:
        source = submissions.source(session, submission)
        inputs = submissions.inputs(session, submission)
        places = reviews.places(session, submission, caller)
        earlier_results = regrade_copies.earlier_results(session, submission)

    return render(
        request,
        "submission.html",
        submission=submission,
        title=visible.titles.get(submission.problem, submission.problem),
        can_be_edited=any(
            problem.slug == submission.problem and submission.language in problem.languages
            for problem in visible.problems
        ),
        source=source,
        inputs=inputs,
        places=places,
        earlier_results=earlier_results,
        comparison=compare(site, submission),
        obstacle=site.obstacle(submission),
        may_cancel=may_cancel(caller, submission),
    )


@router.get("/submissions/{submission_id}/result")
def result_fragment(site: ThisSite, caller: Caller, submission_id: str) -> Response:
    submission = site.submission(submission_id, caller)
    return render_fragment(
        "result/result.html",
        submission=submission,
        obstacle=site.obstacle(submission),
        may_cancel=may_cancel(caller, submission),
    )


@router.get("/submissions/{submission_id}/source")
def source_text(site: ThisSite, caller: Caller, submission_id: str) -> Response:
    return PlainTextResponse(site.source(site.submission(submission_id, caller)))


@router.get("/submissions/{submission_id}/kernels/{index}/{form}")
def compiled_text(
    site: ThisSite, caller: Caller, submission_id: str, index: int, form: Literal["triton-ir", "ptx"]
) -> Response:
    """These can be long, so a page fetches one only when it is opened."""
    result = site.submission(submission_id, caller).result
    kernels = result.timing.kernels if result and result.timing else ()
    if not 0 <= index < len(kernels):
        raise HTTPException(404, "This submission has no such kernel.")

    text = kernels[index].ptx if form == "ptx" else kernels[index].triton_ir
    if text is None:
        raise HTTPException(404, "This form of the kernel was not kept.")
    return PlainTextResponse(text)
