"""The documented nginx site, in front of `kernelgrade web`. Each visitor has its own loopback address."""

import re
import socket
import ssl
import subprocess
from contextlib import closing, contextmanager

import httpx
import pytest

from app.accounts import Accounts
from store import queue
from store.database import Database
from tests.deploy import compose
from tests.deploy.stack import program
from tests.e2e import add_one
from tests.e2e.server import events, wait_until
from tests.services import reserved_port

pytestmark = pytest.mark.sweep

FORGED = {"X-Forwarded-For": "192.0.2.1", "X-Forwarded-Proto": "https"}
MAIN_CONFIGURATION = """
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path .; scgi_temp_path .; uwsgi_temp_path .;
    include site.conf;
}
"""


@contextmanager
def nginx(folder, web_port):
    port = reserved_port()
    site = compose.documented("TLS behind a proxy", "nginx").replace("/etc/ssl/kernelgrade", str(folder))
    (folder / "site.conf").write_text(
        re.sub(r"\b8000\b", str(web_port), site.replace(" 443 ", f" 127.0.0.1:{port} "))
    )
    (folder / "nginx.conf").write_text(MAIN_CONFIGURATION)

    certify = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out fullchain.pem -subj /CN=test"
    command = [program("openssl"), *certify.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)

    def is_up():
        assert process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            wait_until(is_up, "nginx was up")
            yield f"https://127.0.0.1:{port}"
        finally:
            process.terminate()


def visitor(url, address, folder, **headers):
    trust = ssl.create_default_context(cafile=folder / "fullchain.pem")
    transport = httpx.HTTPTransport(local_address=address, verify=trust)
    return httpx.Client(base_url=url, transport=transport, headers=headers, timeout=30, trust_env=False)


def guess(url, address, folder, **headers):
    """Whether the cookie was Secure, and whether a wrong password met the limit."""
    with visitor(url, address, folder, **headers) as client:
        page = client.get("/sign-in")
        token = re.search(r'name="csrf_token" value="(\w+)"', page.text)[1]
        answer = client.post("/sign-in", data={"name": "ada", "password": "wrong", "csrf_token": token})
    return "Secure" in page.headers["set-cookie"], answer.status_code == 429


def test_only_a_named_proxy_is_believed_and_events_pass_through_it(stack, tmp_path):
    direct = f"http://127.0.0.1:{stack.web_port}"
    settings = {
        "KERNELGRADE_WRONG_PASSWORDS_PER_ADDRESS": "1",
        "KERNELGRADE_TRUSTED_PROXIES": "198.51.100.0/24, 127.0.0.1",
    }

    with stack.up("web", **settings), nginx(tmp_path, stack.web_port) as proxy:
        assert guess(proxy, "127.0.0.2", tmp_path) == (True, False)
        assert guess(proxy, "127.0.0.3", tmp_path) == (True, False)
        assert guess(proxy, "127.0.0.2", tmp_path, **FORGED) == (True, True)
        assert guess(direct, "127.0.0.2", tmp_path, **FORGED) == (False, True)

        with closing(Database(stack.environment("web")["KERNELGRADE_DATABASE_URL"])) as database:
            accounts = Accounts(database)
            token = accounts.new_api_token(accounts.create("grace", None))
            with visitor(proxy, "127.0.0.4", tmp_path, Authorization=f"Bearer {token}") as client:
                assert_events_arrive_one_by_one(client, database)

                for _ in range(10):
                    too_large = client.post("/api/v1/submissions", json={"source": "#" * (3 << 20)})
                    assert too_large.status_code == 413 and "256 KB" in too_large.text


def assert_events_arrive_one_by_one(client, database):
    created = client.post("/api/v1/submissions", json={"problem": add_one.SLUG, "source": add_one.CORRECT})
    submission_id = created.raise_for_status().json()["id"]

    with client.stream("GET", f"/api/v1/submissions/{submission_id}/events") as stream:
        states = (state for _, state in events(stream))
        assert next(states)["status"] == "queued"

        with database.transaction() as session:
            queue.cancel(session, submission_id)
        assert next(states)["status"] == "cancelled"


def test_by_default_not_even_loopback_is_believed(stack):
    with stack.up("web", FORWARDED_ALLOW_IPS="*"):
        url = f"http://127.0.0.1:{stack.web_port}/sign-in"
        page = httpx.get(url, headers=FORGED, timeout=60, trust_env=False)

    assert "Secure" not in page.headers["set-cookie"]
