"""The pages of courses, one module for each subject."""

from app.web.courses.pages import (
    assignment,
    assignment_form,
    code,
    course,
    joining,
    member,
    members,
    regrades,
    terms,
    work,
)

ROUTERS = tuple(
    pages.router
    for pages in (joining, course, members, member, assignment_form, assignment, work, code, regrades, terms)
)
