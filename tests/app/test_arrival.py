"""A submission's time is that of its last byte, whatever it waited for after that."""

import json
import socket
import threading
import time
from contextlib import ExitStack, closing
from datetime import datetime, timedelta
from http.client import HTTPResponse

import pytest

from store import clock
from store.columns import now
from tests.e2e import add_one

BODY = json.dumps({"problem": add_one.SLUG, "source": "pass"}).encode()
HOLD_SECONDS = 0.5


@pytest.fixture
def start_request(web, ada):
    """A connection that has sent all but the last byte."""

    def start_request():
        connection = connections.enter_context(socket.create_connection(("127.0.0.1", web.port), timeout=60))
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        head = (
            f"POST /api/v1/submissions HTTP/1.1\r\nHost: test\r\nContent-Length: {len(BODY)}\r\n"
            f"Authorization: {ada.headers['Authorization']}\r\nContent-Type: application/json\r\n\r\n"
        )
        connection.sendall(head.encode() + BODY[:-1])
        return connection

    with ExitStack() as connections:
        yield start_request


def stamp_of(connection):
    with closing(HTTPResponse(connection)) as response:
        response.begin()
        return datetime.fromisoformat(json.load(response)["created_at"])


@pytest.mark.parametrize("setting", ["laptop", "cluster"])
def test_a_request_that_waits_for_a_busy_server_is_stamped_with_its_arrival(web, ada, start_request):
    ada.get("/healthz")
    event_loop = next(iter(web.server_state.connections)).loop
    gate = threading.Barrier(2, timeout=60)
    event_loop.call_soon_threadsafe(lambda: (gate.wait(), gate.wait()))
    gate.wait()

    connection = start_request()
    before = now()
    connection.sendall(BODY[-1:])
    time.sleep(HOLD_SECONDS)
    deadline = now()
    gate.wait()

    assert before <= stamp_of(connection) < deadline


def test_sending_the_headers_early_gains_no_time(start_request):
    connection = start_request()
    time.sleep(HOLD_SECONDS)

    deadline = now()
    connection.sendall(BODY[-1:])

    assert stamp_of(connection) >= deadline


@pytest.mark.parametrize("setting", ["cluster"])
@pytest.mark.parametrize("hours_wrong", [-3, 3])
def test_a_host_with_a_wrong_clock_stamps_by_the_databases(commit, monkeypatch, hours_wrong):
    monkeypatch.setattr(clock, "now", lambda: now() + timedelta(hours=hours_wrong))
    arrival = now() - timedelta(minutes=10)

    stamp = commit(clock.on_shared_clock, arrival + timedelta(hours=hours_wrong))

    assert abs(stamp - arrival) < timedelta(seconds=30)
