"""The pages in Chromium. No grader runs: tests hand the queue its results."""

import pytest

from tests.e2e import chromium


@pytest.fixture(scope="module")
def engine():
    with chromium.launch() as browser:
        yield browser


@pytest.fixture
def web(web):
    """A page saves its draft as it closes. That must end before the next test empties the database."""
    yield web
    web.stop()


@pytest.fixture
def guest_page(engine, web):
    with chromium.open_page(engine, web.url) as page:
        yield page


@pytest.fixture
def sign_in(guest_page, web, signed_in):
    """Signs the page in as a new user. Returns a client with the same cookie."""

    def sign_in(name, role="learner"):
        client = signed_in(name, role)
        cookie = {"name": "kernelgrade", "value": client.cookies["kernelgrade"], "url": web.url}
        guest_page.context.add_cookies([cookie])
        return client

    return sign_in


@pytest.fixture
def page(guest_page, sign_in):
    sign_in("learner-1")
    return guest_page
