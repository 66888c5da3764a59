"""The large parts of a profile, which are fetched apart: the report and each kernel's SASS."""

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import PlainTextResponse

from app.web.api import OwnSubmission
from app.web.schemas import refusals
from app.web.site import ThisSite
from store import profile_reports

_BYTES = "application/octet-stream"

router = APIRouter()


@router.get(
    "/api/v1/submissions/{submission_id}/profile.ncu-rep",
    response_class=Response,
    responses={200: {"content": {_BYTES: {"schema": {"type": "string", "format": "binary"}}}}}
    | refusals(401, 404, 422),
)
def download_report(site: ThisSite, submission: OwnSubmission) -> Response:
    """The report of a submission in the mode `profile`, to open in Nsight Compute."""
    if not (submission.result and submission.result.profile and submission.result.profile.report_bytes):
        raise HTTPException(404, "This submission has no report.")

    with site.database.transaction() as session:
        report = profile_reports.find(session, submission.id)
    if report is None:
        kept = profile_reports.KEPT_PER_USER
        raise HTTPException(
            404, f"Only each user's latest {kept} reports are kept. Profile the source again."
        )

    headers = {"Content-Disposition": f'attachment; filename="profile-{submission.id}.ncu-rep"'}
    return Response(report, headers=headers, media_type=_BYTES)


@router.get(
    "/api/v1/submissions/{submission_id}/profile/{index}/sass",
    response_class=PlainTextResponse,
    include_in_schema=False,
)
def get_sass(submission: OwnSubmission, index: int) -> str:
    """For the page. A client of the API has it in the submission."""
    kernels = submission.result.profile.kernels if submission.result and submission.result.profile else ()
    if not 0 <= index < len(kernels):
        raise HTTPException(404, "This submission has no such kernel.")
    return kernels[index].sass
