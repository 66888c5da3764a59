from contextlib import closing

import pytest

from store import submissions, users
from store.database import Database
from store.models import Role


@pytest.fixture
def database(tmp_path):
    with closing(Database(f"sqlite:///{tmp_path}/test.db")) as database:
        database.migrate()
        yield database


@pytest.fixture
def commit(database):
    """Call a query in a transaction of its own."""

    def commit(query, *arguments, **keywords):
        with database.transaction() as session:
            return query(session, *arguments, **keywords)

    return commit


@pytest.fixture
def ada(commit):
    return commit(users.add, "ada", Role.LEARNER, None)


@pytest.fixture
def submit(commit, ada):
    def submit(author=ada, **changes):
        fields = {
            "problem": "scan",
            "problem_version": "v1",
            "language": "triton",
            "mode": "submit",
            "source": "pass",
        }
        return commit(submissions.add, author, **fields | changes)

    return submit


@pytest.fixture
def reload(commit, ada):
    return lambda submission: commit(submissions.find, submission.id, ada)
