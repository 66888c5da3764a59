"""The database: its tables, its migrations and every query.

A query is a function that takes a session from `Database.transaction` and returns frozen values, so no
caller holds a connection for longer than its `with` block.
"""

# Whoever goes through `Base.metadata` must find every table there.
from store import (
    batch_tables,
    course_tables,
    draft_tables,
    listings,
    lti_tables,
    models,
    profile_reports,
    receipts,
    regrade_copies,
    sso_tables,
    upload_tables,
)

__all__ = [
    "batch_tables",
    "course_tables",
    "draft_tables",
    "listings",
    "lti_tables",
    "models",
    "profile_reports",
    "receipts",
    "regrade_copies",
    "sso_tables",
    "upload_tables",
]
