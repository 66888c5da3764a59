"""`kernelgrade problem push`, and the process in which a worker verifies what was pushed."""

import os
import socket
import sys
import threading
from contextlib import closing, suppress
from pathlib import Path
from time import sleep
from typing import Annotated

import typer

from app.cli.remote import DEFAULT_URL, Remote, ServerToken, ServerUrl
from app.cli.terminal import ExitCode, UsageError, fail, say
from app.cli.verification import findings_on, say_finding
from app.settings import load_settings
from grader.problems import load_problem
from grader.problems.archive import MAX_ARCHIVE_BYTES, TOO_LARGE, ArchiveError, read_folder, read_zip
from store.upload_tables import UploadStatus

_POLL_SECONDS = 1


def push(
    source: Annotated[Path, typer.Argument(metavar="FOLDER or ZIP", exists=True)],
    slug: Annotated[str, typer.Option("--as", metavar="SLUG", help="By default, the folder's name.")] = "",
    url: ServerUrl = DEFAULT_URL,
    token: ServerToken = "",
    wait: Annotated[bool, typer.Option(help="Wait for the verification, and print its findings.")] = True,
) -> None:
    """Upload a problem for verification. Exits 0 once it is live, 1 if it fails, 3 if the server does."""
    archive = _zipped(source, slug)

    with closing(Remote(url, token)) as remote:
        upload = remote.upload(archive)
        say(f"Uploaded: {remote.url}/uploads/{upload.id}", stderr=True)
        if not wait:
            return

        shown = set()
        while True:
            for finding in upload.findings:
                if finding not in shown:
                    shown.add(finding)
                    say_finding(upload.slug, finding)
            if upload.status.is_final:
                break
            sleep(_POLL_SECONDS)
            upload = remote.upload_state(upload.id)

    if upload.status is UploadStatus.FAILED and upload.platform_failed:
        fail("The platform failed, so the upload was not verified. Push it again.", ExitCode.PLATFORM_FAILURE)
    if upload.status is not UploadStatus.PASSED:
        outcome = "has failed" if upload.status is UploadStatus.FAILED else "was cancelled"
        fail(f"The verification {outcome}, so nothing on the site has changed.", ExitCode.NOT_ACCEPTED)
    say(f"Version {upload.version} is live: {remote.url}/problems/{upload.slug}", "bold")


def _zipped(source: Path, slug: str) -> bytes:
    try:
        if source.is_dir():
            package = read_folder(source, slug)
        else:
            with source.open("rb") as file:
                package = read_zip(file.read(MAX_ARCHIVE_BYTES + 1), slug, source.name)
    except ArchiveError as error:
        raise UsageError(str(error)) from None

    if len(archive := package.zipped()) > MAX_ARCHIVE_BYTES:
        raise UsageError(TOO_LARGE)
    return archive


def verify_upload(folder: Path, unsafe_no_sandbox: bool = False) -> None:
    """The child of `workers.verifier`, which describes the protocol."""
    worker = socket.socket(fileno=os.dup(sys.stdin.fileno()))
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())

    def end_with_the_worker() -> None:
        with suppress(OSError):
            worker.recv(1)
        os._exit(ExitCode.PLATFORM_FAILURE)

    threading.Thread(target=end_with_the_worker, daemon=True).start()

    settings = load_settings(unsafe_no_sandbox=unsafe_no_sandbox)
    for _, finding in findings_on(settings, [load_problem(folder)]):
        worker.sendall(finding.model_dump_json().encode() + b"\n")
    worker.sendall(b"\n")
