"""What the pages of courses share: their addresses, and how they are drawn and left."""

from collections.abc import Sequence

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from app.courses.assignments import Assignment
from app.courses.courses import Course
from app.web.rendering import render

COURSE = "/courses/{course_id}"
ASSIGNMENT = COURSE + "/assignments/{assignment_id}"


def address(course: Course, assignment: Assignment | None = None) -> str:
    if assignment is None:
        return COURSE.format(course_id=course.id)
    return ASSIGNMENT.format(course_id=course.id, assignment_id=assignment.id)


def show(
    request: Request,
    template: str,
    course: Course | None = None,
    assignment: Assignment | None = None,
    *,
    faults: Sequence[str] = (),
    **values: object,
) -> Response:
    """`faults` are the reasons why a form was refused."""
    return render(
        request,
        f"courses/{template}.html",
        422 if faults else 200,
        course=course,
        course_address=address(course) if course else None,
        assignment=assignment,
        assignment_address=address(course, assignment) if course else None,
        faults=faults,
        done=request.query_params.get("done"),
        **values,
    )


def go_to(path: str, done: str | None = None) -> Response:
    """`done` names one of the messages in templates/courses/page.html."""
    return RedirectResponse(f"{path}?done={done}" if done else path, 303)
