"""The list of problems, and a problem with its editor."""

from fastapi import APIRouter, Request, Response

from app.web.rendering import render
from app.web.site import ThisSite

router = APIRouter()


@router.get("/")
def problem_list(request: Request, site: ThisSite) -> Response:
    return render(request, "problems.html", problems=site.catalog.problems())


@router.get("/problems/{slug}")
def problem_page(request: Request, site: ThisSite, slug: str) -> Response:
    return render(request, "problem.html", problem=site.problem(slug))
