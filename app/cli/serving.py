"""`kernelgrade serve`, `web` and `worker`. The web framework and torch are imported only where needed."""

import gc
import os
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import TYPE_CHECKING, Annotated

import typer

from app import wording
from app.cli.health import check_worker
from app.cli.supervisor import Supervised, Supervisor, own_command
from app.cli.terminal import ExitCode, UnsafeNoSandbox, fail, say
from app.resources import open_broker, open_catalog, open_database, open_grader
from app.settings import Settings, load_settings
from grader.errors import GraderError
from grader.results import Device
from workers.leases import LeaseWatch

if TYPE_CHECKING:
    from app.web.server import WebServer

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on; 0 takes a free one.")]


def serve(host: Host = "127.0.0.1", port: Port = 8000, unsafe_no_sandbox: UnsafeNoSandbox = False) -> None:
    """Run the web app and one worker."""
    settings = load_settings()
    worker_failed = threading.Event()

    with (
        _until_interrupted(),
        _web_server(settings, host, port) as (server, listener),
        closing(Supervisor(["--unsafe-no-sandbox"] if unsafe_no_sandbox else [])) as supervisor,
    ):

        def stop_serving() -> None:
            worker_failed.set()
            server.should_exit = True

        say("Starting the worker and testing its sandbox...", "dim")
        _announce_device(supervisor.start())
        supervisor.keep_running(on_failure=stop_serving)

        _announce_address(server, listener)
        server.run([listener])

    if worker_failed.is_set():
        raise GraderError("The worker died, and another could not start.")


def web(host: Host = "127.0.0.1", port: Port = 8000) -> None:
    """Run the web app alone."""
    with _until_interrupted(), _web_server(load_settings(), host, port) as (server, listener):
        _announce_address(server, listener)
        server.run([listener])


def worker(
    unsafe_no_sandbox: UnsafeNoSandbox = False,
    check: Annotated[
        bool, typer.Option("--check", help="Start nothing. Exit 0 if this host has a healthy worker, else 3.")
    ] = False,
    supervisor: Annotated[int | None, typer.Option(hidden=True)] = None,
) -> None:
    """Run one worker. SIGTERM lets it finish its submissions; Ctrl-C hands them back to the queue."""
    settings = load_settings(unsafe_no_sandbox=unsafe_no_sandbox)
    if check:
        check_worker(settings)
        return

    with _until_interrupted(), ExitStack() as resources:
        report_ready = _announce_device if supervisor is None else Supervised(supervisor).report_ready
        database = resources.enter_context(closing(open_database(settings)))
        grader = resources.enter_context(open_grader(settings))

        from workers.worker import Worker

        options = ["--unsafe-no-sandbox"] if unsafe_no_sandbox else []
        this_worker = Worker(
            database,
            open_broker(settings),
            open_catalog(settings),
            grader,
            time_scale=settings.time_scale,
            verify_command=own_command("problem", "verify-upload", *options),
            concurrency=settings.concurrency or grader.concurrency,
        )
        signal.signal(signal.SIGTERM, lambda *_: this_worker.drain())
        this_worker.run(on_ready=lambda: report_ready(grader.device))


@contextmanager
def _until_interrupted() -> Iterator[None]:
    """Ctrl-C and SIGTERM are the normal ways to stop, so they unwind the block and are no error."""
    for stop_signal in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop_signal, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        yield


@contextmanager
def _web_server(settings: Settings, host: str, port: int) -> Iterator[tuple["WebServer", socket.socket]]:
    from app.lti.passback import Passback
    from app.web.application import create_app
    from app.web.capacity import raise_file_limit
    from app.web.server import WebServer, listen

    raise_file_limit()
    try:
        listener = listen(host, port)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "No such address"
        fail(
            f"Cannot listen on {host}, port {port}: {reason}. See --host and --port.",
            ExitCode.PLATFORM_FAILURE,
        )

    with listener, closing(open_database(settings)) as database, closing(open_broker(settings)) as broker:
        app = create_app(database, broker, open_catalog(settings), settings, settings.metrics_token, settings)
        # Otherwise each full collection would go through all the imported code, and stall every request.
        gc.freeze()
        with LeaseWatch(database).running(), Passback(database).running():
            yield WebServer(app, map(str, settings.trusted_proxies)), listener


def _announce_device(device: Device) -> None:
    say(f"Grading on {wording.device_name(device)}")
    if not device.sandboxed:
        say(wording.NO_SANDBOX, "bold yellow")


def _announce_address(server: "WebServer", listener: socket.socket) -> None:
    from app.web.server import address

    if token := server.site.accounts.new_setup_token():
        say(f"Make the first admin at {address(listener)}/setup?token={token} (works once)")
    say(f"Serving at {address(listener)} (Ctrl-C stops)", "bold")
