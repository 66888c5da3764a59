"""Courses: members, assignments, grades and regrades. docs/teaching.md and docs/grades.md give the rules.

Nothing here knows of HTTP. A function that takes a `Course` or an `Assignment` trusts that the caller may
use it: `courses.find` and `assignments.find` are where that is decided.
"""
