"""The web app on a real socket, with a real database and broker. Tests play the worker's part by hand."""

import re
import shutil
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from datetime import timedelta
from types import SimpleNamespace

import httpx
import pytest
from argon2 import PasswordHasher

from app import passwords
from app.limits import Limits
from app.web.application import create_app
from app.web.server import WebServer, address, listen
from grader.problems import Catalog
from store import heartbeats, queue
from tests import services
from tests.app.lti.lms import Lms
from tests.e2e import add_one
from tests.store.abilities import abilities
from workers.broker import FOLDER_URL, Broker

METRICS_TOKEN = "only-for-prometheus"


def at_once(function, arguments):
    arguments = list(arguments)
    with ThreadPoolExecutor(len(arguments)) as threads:
        return list(threads.map(function, arguments))


class Client(httpx.Client):
    def csrf_token(self):
        return re.search(r'name="csrf-token" content="(\w+)"', self.get("/sign-in").text)[1]

    def send_form(self, path, **fields):
        return self.post(path, data={"csrf_token": self.csrf_token(), **fields})

    def is_signed_in(self):
        return "Sign out" in self.get("/sign-in").text

    def submit(self, source="pass", **changes):
        """Return the submission's address."""
        body = {"problem": add_one.SLUG, "source": source} | changes
        response = self.post("/api/v1/submissions", json=body, headers={"X-CSRF-Token": self.csrf_token()})
        return response.raise_for_status().headers["Location"]


@pytest.fixture
def setting():
    """PostgreSQL is the stricter, so it is taken if it is there. The tests in e2e/ use SQLite."""
    try:
        services.program("postgres")
    except services.NotInstalledError:
        return "laptop"
    return "cluster"


@pytest.fixture(autouse=True)
def cheap_hashing(monkeypatch):
    monkeypatch.setattr(passwords, "_hasher", PasswordHasher(memory_cost=8, time_cost=1, parallelism=1))


@pytest.fixture
def claim(commit, web):
    """Take the oldest queued submission, as a worker that can grade anything. None if there is none."""

    def claim():
        versions = {problem.slug: problem.version for problem in web.site.catalog.problems()}
        return commit(queue.claim, "worker", abilities(**versions))

    return claim


@pytest.fixture
def finish(commit, claim):
    """Give the oldest queued submission this result."""
    return lambda result: commit(queue.finish, claim(), result)


@pytest.fixture
def lasting_heartbeats(monkeypatch):
    """No made-up worker falls silent because a test is slow."""
    monkeypatch.setattr(heartbeats, "SILENCE", timedelta(hours=1))


@pytest.fixture
def announce(commit, lasting_heartbeats):
    """Record the heartbeat of a worker on this device, by default with every language."""
    return lambda device, *languages: commit(heartbeats.beat, device.name, abilities(device, *languages))


@pytest.fixture
def problem_dir(tmp_path):
    """A copy of the test problems, which a test may change before it asks for `web`."""
    return shutil.copytree(add_one.PROBLEM_DIR, tmp_path / "problems")


@pytest.fixture
def limits():
    return Limits()


@pytest.fixture(scope="session")
def built_in_problems():
    catalog = Catalog()
    catalog.problems()
    return catalog._read


@pytest.fixture
def new_app(database, tmp_path, problem_dir, limits, built_in_problems):
    catalog = Catalog([problem_dir])
    catalog._read.update(built_in_problems)

    with closing(Broker(FOLDER_URL, tmp_path / "broker")) as broker:
        yield lambda: create_app(database, broker, catalog, limits, METRICS_TOKEN)


@contextmanager
def served(app, port=None):
    """Runs a web server for the length of a `with` block, or until its `stop` is called."""
    with listen("127.0.0.1", port or services.reserved_port()) as listener:
        server = WebServer(app)
        thread = threading.Thread(target=server.run, args=([listener],))

        def stop():
            server.should_exit = True
            thread.join()

        server.url, server.port, server.stop = address(listener), listener.getsockname()[1], stop
        thread.start()
        try:
            yield server
        finally:
            stop()


@pytest.fixture
def own_web(new_app):
    """For a test that reads the server's own counts."""
    with served(new_app()) as server:
        yield server


@pytest.fixture(scope="session")
def servers():
    with ExitStack() as stack:
        yield SimpleNamespace(stack=stack, latest=None)


@pytest.fixture
def web(servers, new_app):
    """A new site in the first test's app, and on the last test's server, unless that was stopped.

    An app sets up its routes at its first requests, which costs most of a test.
    """
    fresh = new_app()
    app = servers.latest.config.app if servers.latest else fresh
    app.state.site = fresh.state.site

    if servers.latest is None or servers.latest.should_exit:
        servers.stack.close()
        servers.latest = servers.stack.enter_context(served(app))

    servers.latest.site = app.state.site
    return servers.latest


@pytest.fixture
def new_client(web):
    """A stranger, or with a name, a new user who sends an API token. Each `host` has its own address."""

    def new_client(name=None, role="learner", host=1):
        # The server speaks no TLS, and loading the certificates for it is slow.
        transport = httpx.HTTPTransport(
            local_address=f"127.0.0.{host}", verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        )
        client = Client(base_url=web.url, timeout=60, trust_env=False, transport=transport)
        clients.enter_context(client)
        if name:
            token = web.site.accounts.new_api_token(web.site.accounts.create(name, None, role))
            client.headers["Authorization"] = f"Bearer {token}"
        return client

    with ExitStack() as clients:
        yield new_client


@pytest.fixture
def signed_in(web, new_client):
    """A new user who sends a cookie, and has no password."""

    def signed_in(name, role="learner"):
        client = new_client()
        client.user = web.site.accounts.create(name, None, role)
        client.cookies["kernelgrade"] = web.site.accounts.sign_in(client.user)
        return client

    return signed_in


@pytest.fixture
def lms(web):
    with closing(Lms(web.url)) as lms:
        yield lms


@pytest.fixture
def stranger(new_client):
    return new_client()


@pytest.fixture
def ada(new_client):
    return new_client("ada")


@pytest.fixture
def browser(new_client):
    """Signed in with a cookie."""
    client = new_client()
    client.send_form("/sign-up", name="grace", password="a long password")
    return client
