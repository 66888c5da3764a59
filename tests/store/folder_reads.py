"""A slow disk must not keep a transaction open: PostgreSQL ends one that idles, and a lock may be held."""

import traceback
from contextlib import contextmanager
from contextvars import ContextVar

from grader.problems import Catalog
from store import shelf
from store.database import Database


def reads_in_transactions(monkeypatch):
    """A set that fills with the functions which read problem folders while they have a transaction."""
    found, opener, whole = set(), ContextVar("opener", default=None), Database.transaction

    @contextmanager
    def transaction(database):
        token = opener.set(traceback.extract_stack(limit=3)[0].name)
        try:
            with whole(database) as session:
                yield session
        finally:
            opener.reset(token)

    def watched(read):
        def noting(*arguments):
            found.update(filter(None, [opener.get()]))
            return read(*arguments)

        return noting

    monkeypatch.setattr(Database, "transaction", transaction)
    for owner, name in ((Catalog, "_scan"), (Catalog, "_scan_tracks"), (shelf, "unpack")):
        monkeypatch.setattr(owner, name, watched(getattr(owner, name)))
    return found
