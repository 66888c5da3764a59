"""A kernelgrade server, as `submit`, `batch` and `problem push` speak to it."""

import itertools
import json
import math
import re
import secrets
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Annotated, TypeVar

import httpx
import typer
from pydantic import BaseModel, RootModel, ValidationError

from app.cli.terminal import UsageError
from app.web.schemas import NewBatch, NewSubmission, ProblemSummary, Refusal, SubmissionState
from store.batches import Batch, Line
from store.uploads import UploadDetail

DEFAULT_URL = "http://127.0.0.1:8000"

# An idle stream gets a comment from the server every 15 seconds, so a longer silence means a dead connection.
_TIMEOUT = httpx.Timeout(45, connect=10)
_RECONNECT_SECONDS = 1
_POLL_SECONDS = 2
_BATCH_WAIT_SECONDS = 30
_BATCHES_A_PAGE = 200
_PAGE_SECONDS = 0.5
_RETRY_SECONDS = (0.5, 1, 2, 4, 8)
_UNANSWERED = (httpx.codes.BAD_GATEWAY, httpx.codes.SERVICE_UNAVAILABLE, httpx.codes.GATEWAY_TIMEOUT)
_LOOPBACK_HOSTS = ("127.0.0.1", "::1", "localhost")

Reply = TypeVar("Reply", bound=BaseModel)

ServerUrl = Annotated[str, typer.Option(envvar="KERNELGRADE_URL", help="The server.")]
ServerToken = Annotated[
    str, typer.Option(envvar="KERNELGRADE_TOKEN", show_default=False, help="Your API token.")
]


class ServerError(OSError):
    """The server cannot be reached, or has failed."""


class Remote:
    """Raises `UsageError` for what the user can mend, and otherwise `ServerError`."""

    def __init__(self, url: str, token: str) -> None:
        if not (token := token.strip()):
            raise UsageError("Make an API token on your account page, and put it in KERNELGRADE_TOKEN.")
        if not re.fullmatch(r"[!-~]+", token):
            raise UsageError("That is not an API token: it holds spaces or unusual characters.")

        address = _address(url)
        self.url = str(address.copy_with(userinfo=b"")).rstrip("/")
        self._has_answered = False
        self._client = httpx.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {token}"},
            timeout=_TIMEOUT,
            # A proxy from the environment cannot reach this machine's own server.
            trust_env=address.host not in _LOOPBACK_HOSTS,
        )

    def close(self) -> None:
        self._client.close()

    def submit(
        self, new: NewSubmission, patience_seconds: float, on_drop: Callable[[], None]
    ) -> SubmissionState:
        """The key makes sure that it is queued only once."""
        body = new.model_dump(mode="json", exclude_none=True)
        headers = {"Idempotency-Key": secrets.token_hex(16)}
        request = self._client.build_request("POST", "/api/v1/submissions", json=body, headers=headers)
        doubt = "The submission may have been queued even so."
        return self._send(SubmissionState, request, doubt, patience_seconds, on_drop)

    def problems(self, patience_seconds: float) -> list[ProblemSummary]:
        request = self._client.build_request("GET", "/api/v1/problems")
        while (response := self._outlasting(request, patience_seconds)) is None:
            pass
        return self._read(RootModel[list[ProblemSummary]], response.content).root

    def submit_batch(
        self, new: NewBatch, key: str, patience_seconds: float, waits_for_room: bool
    ) -> Batch | None:
        """None if the account has too much queued, unless it `waits_for_room`."""
        # This escapes a lone surrogate, on which httpx would fail.
        body = json.dumps(new.model_dump())
        headers = {"Idempotency-Key": key, "Content-Type": "application/json"}
        request = self._client.build_request("POST", "/api/v1/batches", content=body, headers=headers)
        while (response := self._outlasting(request, patience_seconds)) is None:
            if not waits_for_room:
                return None
        return self._read(Batch, response.content)

    def find_batch(self, key: str, patience_seconds: float) -> Batch | None:
        """None if nothing arrived with this key, or it has expired."""
        request = self._client.build_request("GET", "/api/v1/batches", params={"key": key})
        while (response := self._outlasting(request, patience_seconds)) is None:
            pass
        return next(iter(self._read(RootModel[list[Batch]], response.content).root), None)

    def batches(self) -> list[Batch]:
        """The account's own, the newest first."""
        found: dict[str, Batch] = {}
        for offset in itertools.count(step=_BATCHES_A_PAGE):
            query = {"limit": _BATCHES_A_PAGE, "offset": offset}
            request = self._client.build_request("GET", "/api/v1/batches", params=query)
            page = self._send(RootModel[list[Batch]], request, "Nothing has changed.").root
            found |= {batch.id: batch for batch in page}
            if len(page) < _BATCHES_A_PAGE:
                break
        return list(found.values())

    def cancel_batch(self, batch: Batch) -> Batch:
        request = self._client.build_request("POST", f"/api/v1/batches/{batch.id}/cancel")
        return self._send(Batch, request, "The batch may still be graded.", is_known=True)

    def batch_lines(self, batch: Batch, patience_seconds: float) -> Iterator[Line]:
        """Each result as it comes, up to the last."""
        cursor = 0
        while cursor < batch.total:
            query = {"after": cursor, "wait": _BATCH_WAIT_SECONDS}
            request = self._client.build_request("GET", f"/api/v1/batches/{batch.id}/results", params=query)
            response = self._outlasting(request, patience_seconds)
            for data in response.content.splitlines() if response else ():
                yield (line := self._read(Line, data))
                cursor = line.cursor

            # Or a busy batch would cost the server a request for every line.
            if cursor < batch.total:
                time.sleep(_PAGE_SECONDS)

    def _outlasting(self, request: httpx.Request, patience_seconds: float) -> httpx.Response | None:
        """Sends it until it is answered. None, after a pause, if the answer is to try again later."""
        deadline = None
        while True:
            try:
                response = self._client.send(request)
            except httpx.RequestError as error:
                reason = str(error).rstrip(".")
                if not self._has_answered and isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
                    raise ServerError(f"Cannot reach {self.url}: {error}") from None
            else:
                self._has_answered = True
                if response.status_code == httpx.codes.TOO_MANY_REQUESTS:
                    time.sleep(_POLL_SECONDS)
                    return None
                if response.status_code not in _UNANSWERED:
                    self._check(response)
                    return response
                reason = f"it answered {response.status_code} {response.reason_phrase}"

            deadline = deadline or time.monotonic() + patience_seconds
            if time.monotonic() >= deadline:
                raise ServerError(f"Gave up on {self.url}: {reason}. The same command goes on from here.")
            time.sleep(_RECONNECT_SECONDS)

    def upload(self, archive: bytes) -> UploadDetail:
        headers = {"Content-Type": "application/zip"}
        request = self._client.build_request("POST", "/api/v1/uploads", content=archive, headers=headers)
        return self._send(UploadDetail, request, "The upload may have arrived even so.")

    def upload_state(self, upload_id: int) -> UploadDetail:
        request = self._client.build_request("GET", f"/api/v1/uploads/{upload_id}")
        return self._send(UploadDetail, request, "The upload is still in its hands.", is_known=True)

    def _send(
        self,
        model: type[Reply],
        request: httpx.Request,
        doubt: str,
        patience_seconds: float = math.inf,
        on_drop: Callable[[], None] = lambda: None,
        is_known: bool = False,
    ) -> Reply:
        """Again a few times if the answer is lost. `is_known` says that the server has answered before."""
        deadline = time.monotonic() + patience_seconds
        for retry, pause in enumerate((*_RETRY_SECONDS, None)):
            try:
                response = self._client.send(request)
            except httpx.RequestError as error:
                reason = str(error).rstrip(".")
                # Nothing has been sent, and the likeliest cause is a wrong address.
                if not (retry or is_known) and isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
                    raise ServerError(f"Cannot reach {self.url}: {error}") from None
            else:
                if response.status_code not in _UNANSWERED:
                    self._check(response)
                    return self._read(model, response.content)
                reason = f"it answered {response.status_code} {response.reason_phrase}"

            if pause is None or time.monotonic() + pause > deadline:
                break
            on_drop()
            time.sleep(pause)

        raise ServerError(f"Gave up on {self.url}: {reason}. {doubt}")

    def follow(
        self, submission_id: str, patience_seconds: float, on_drop: Callable[[], None]
    ) -> Iterator[SubmissionState]:
        """Yield each state up to the final one. Connect again until `patience_seconds` pass with no event."""
        deadline = None
        while True:
            try:
                for state in self._stream(submission_id):
                    deadline = None
                    yield state
                    if state.status.is_final:
                        return
                reason = "the stream ended early"
            except (httpx.RequestError, ServerError) as error:
                reason = str(error).rstrip(".")

            if deadline is None:
                deadline = time.monotonic() + patience_seconds
                on_drop()
            if time.monotonic() >= deadline:
                raise ServerError(f"Gave up on {self.url}: {reason}. The submission is still in its hands.")
            time.sleep(_RECONNECT_SECONDS)

    def report(self, submission_id: str) -> bytes:
        try:
            response = self._client.get(f"/api/v1/submissions/{submission_id}/profile.ncu-rep")
        except httpx.RequestError as error:
            raise ServerError(f"Cannot fetch the report from {self.url}: {error}") from None

        self._check(response)
        return response.content

    def _stream(self, submission_id: str) -> Iterator[SubmissionState]:
        """While the server has no room for a stream, this asks again and again."""
        address = f"/api/v1/submissions/{submission_id}"
        while True:
            with self._client.stream("GET", f"{address}/events") as response:
                if response.status_code != httpx.codes.TOO_MANY_REQUESTS:
                    self._check(response)
                    for data in _event_data(response.iter_bytes()):
                        yield self._read(SubmissionState, data)
                    return

            response = self._client.get(address)
            self._check(response)
            yield self._read(SubmissionState, response.content)
            time.sleep(_POLL_SECONDS)

    def _check(self, response: httpx.Response) -> None:
        if response.is_success:
            return
        if response.has_redirect_location:
            raise UsageError(f"{self.url} redirects to {response.headers['Location']}. Correct the address.")
        if response.status_code == httpx.codes.UNAUTHORIZED:
            raise UsageError(f"{self.url} does not accept this API token.")
        is_json = response.headers.get("Content-Type") == "application/json"
        if response.status_code == httpx.codes.TOO_MANY_REQUESTS and not is_json:
            raise ServerError(f"{self.url} has had too many requests. Try again in a moment.")
        if response.is_client_error:
            detail = self._read(Refusal, response.read()).detail
            is_unable = response.status_code in (httpx.codes.CONFLICT, httpx.codes.TOO_MANY_REQUESTS)
            raise ServerError(detail) if is_unable else UsageError(detail)
        raise ServerError(f"{self.url} answered {response.status_code} {response.reason_phrase}.")

    def _read(self, model: type[Reply], data: bytes) -> Reply:
        try:
            # A newer server may send more fields.
            return model.model_validate_json(data, extra="ignore")
        except ValidationError:
            raise ServerError(f"{self.url} does not answer like this version of kernelgrade.") from None


def _address(url: str) -> httpx.URL:
    try:
        address = httpx.URL(url.strip())
        if address.scheme in ("http", "https") and address.host and (address.port or 0) < 2**16:
            return address
    except (httpx.InvalidURL, UnicodeError):
        pass
    raise UsageError("The server's address must look like http://127.0.0.1:8000 or https://example.org.")


def _event_data(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The data of each whole server-sent event.

    httpx's own `iter_lines` also splits at U+2028 and the like, which a submission can print.
    """
    unfinished = b""
    data: list[bytes] = []
    for chunk in chunks:
        *lines, unfinished = (unfinished + chunk).split(b"\n")
        for line in lines:
            if line.startswith(b"data:"):
                data.append(line.removeprefix(b"data:"))
            elif data and not line.strip():
                yield b"\n".join(data)
                data = []
