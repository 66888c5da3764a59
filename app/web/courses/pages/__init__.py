"""The pages of courses, one module for each subject."""

from app.web.courses.pages import assignment, assignment_form, course, joining, members, regrades

ROUTERS = tuple(pages.router for pages in (joining, course, members, assignment_form, assignment, regrades))
