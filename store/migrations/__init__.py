"""Alembic's scripts. `python -m store.migrations "Add courses"` drafts the next one from the models."""
