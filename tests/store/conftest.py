import pytest

from store import submissions, users
from store.models import Role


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
