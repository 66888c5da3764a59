"""The pages of LTI: those that an LMS sends a browser to, an instructor's, and an admin's."""

from app.web.lti import connecting, course, launching, platforms

ROUTERS = tuple(pages.router for pages in (launching, connecting, course, platforms))
