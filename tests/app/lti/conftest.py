import pytest

from tests.app.lti.term import Term, register


@pytest.fixture
def term(web, lms, new_client, finish):
    register(web, lms)
    return Term(web, lms, new_client, finish)
