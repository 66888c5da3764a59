"""The routes of batches, which are for service accounts."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from contextlib import nullcontext
from datetime import timedelta
from typing import Annotated, Any, TypeVar

import structlog
from fastapi import APIRouter, Depends, Header, HTTPException, Query, Request, Response
from fastapi.routing import APIRoute

from app.web import admission
from app.web.api import MAX_WAIT_SECONDS
from app.web.identity import Caller, anyone, refuse_forgery, required
from app.web.schemas import NewBatch, refusals
from app.web.site import Site, ThisSite
from app.web.visible_problems import Visible, VisibleProblems
from grader.batches import Entry
from grader.languages import Language
from grader.results import Failure, Result, Verdict
from grader.source import SourceError, clean_source
from store import batches, submissions, users
from store.batches import Batch, Item, Line
from store.submissions import Retry
from store.users import User

_POLL_SECONDS = 0.5
_KEY = "^[ -~]*$"
_JSON_LINES = "application/jsonl"

Answer = TypeVar("Answer")
Wait = Annotated[float, Query(ge=0, le=MAX_WAIT_SECONDS)]

log = structlog.get_logger()


class _ForServices(APIRoute):
    """FastAPI parses a body before it runs any dependency, and only a service may send one so large."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def guarded(request: Request) -> Response:
            await refuse_forgery(request)
            if not required(request, await asyncio.to_thread(anyone, request)).is_service:
                raise HTTPException(403, "Batches are for service accounts. Ask an admin for one.")
            return await handle(request)

        return guarded


router = APIRouter(route_class=_ForServices, responses=refusals(401, 403, 422))


def _own_batch(site: ThisSite, caller: Caller, batch_id: str) -> Batch:
    with site.database.transaction() as session:
        batch = batches.find(session, batch_id, caller)

    if batch is None:
        raise HTTPException(404, "You have no batch with this id. It may have expired.")
    return batch


OwnBatch = Annotated[Batch, Depends(_own_batch)]


@router.post("/api/v1/batches", status_code=202, responses=refusals(400, 409, 413, 429))
def submit_batch(
    site: ThisSite,
    visible: Visible,
    caller: Caller,
    new: NewBatch,
    response: Response,
    idempotency_key: Annotated[str | None, Header(max_length=255, pattern=_KEY)] = None,
) -> Batch:
    """Queue all the submissions, or none. The same request with the same key gets the same batch."""
    retry = Retry(idempotency_key, admission.fingerprint(new.model_dump())) if idempotency_key else None
    try:
        batch = _admit(site, visible, caller, new, retry)
    except submissions.KeyReusedError:
        raise HTTPException(422, admission.KEY_REUSED) from None

    response.headers["Location"] = f"/api/v1/batches/{batch.id}"
    return batch


@router.get("/api/v1/batches")
def list_batches(
    site: ThisSite,
    caller: Caller,
    limit: Annotated[int, Query(ge=1, le=200)] = 50,
    offset: Annotated[int, Query(ge=0, le=1_000_000)] = 0,
    key: Annotated[
        str | None, Query(max_length=255, pattern=_KEY, description="Only the one with this Idempotency-Key.")
    ] = None,
) -> list[Batch]:
    """Your own, the newest first."""
    with site.database.transaction() as session:
        return batches.recent(session, caller, limit, offset, key)


@router.get("/api/v1/batches/{batch_id}", responses=refusals(404, 429))
async def get_batch(
    request: Request, site: ThisSite, caller: Caller, batch: OwnBatch, wait: Wait = 0
) -> Batch:
    """Answers as soon as it is done, or after `wait` seconds."""
    if batch.done or not wait:
        return batch
    return await _polled(
        request, site, caller, wait, lambda: _own_batch(site, caller, batch.id), lambda latest: latest.done
    )


@router.get(
    "/api/v1/batches/{batch_id}/results",
    response_class=Response,
    response_model=Line,
    responses={200: {"content": {_JSON_LINES: {"schema": {"$ref": "#/components/schemas/Line"}}}}}
    | refusals(404, 429),
)
async def get_batch_results(
    request: Request,
    site: ThisSite,
    caller: Caller,
    batch: OwnBatch,
    after: Annotated[int, Query(ge=0, le=1_000_000, description="The last `cursor` that you have.")] = 0,
    limit: Annotated[int, Query(ge=1, le=1000)] = 1000,
    wait: Wait = 0,
) -> Response:
    """A line of JSON for each item that has ended. While there is none, this waits up to `wait` seconds."""

    def read() -> str:
        with site.database.transaction() as session:
            lines = batches.lines(session, batch, after, limit)
        return "".join(f"{line.model_dump_json(ensure_ascii=True)}\n" for line in lines)

    text = await _polled(request, site, caller, 0 if batch.done else wait, read, bool)
    return Response(text, media_type=_JSON_LINES)


@router.post("/api/v1/batches/{batch_id}/cancel", responses=refusals(404))
def cancel_batch(site: ThisSite, caller: Caller, batch: OwnBatch) -> Batch:
    """End the items that are queued or running. The results so far stay."""
    with site.database.transaction() as session:
        count = batches.cancel(session, caller, batch.id)
    log.info("cancelled a batch", batch=batch.id, items=count, user=caller.name)
    return _own_batch(site, caller, batch.id)


async def _polled(
    request: Request,
    site: Site,
    caller: User,
    wait: float,
    ask: Callable[[], Answer],
    is_enough: Callable[[Answer], bool],
) -> Answer:
    deadline = time.monotonic() + wait
    with site.waits.one_for(caller, site.limits.streams_per_user) if wait else nullcontext():
        while not is_enough(answer := await asyncio.to_thread(ask)):
            left = deadline - time.monotonic()
            if left <= 0 or site.watcher.is_closed or await request.is_disconnected():
                break
            await asyncio.sleep(min(left, _POLL_SECONDS))
    return answer


def _admit(site: Site, visible: VisibleProblems, owner: User, new: NewBatch, retry: Retry | None) -> Batch:
    """A repeated request gets its first batch, whatever has changed since."""
    with site.database.transaction() as session:
        if retry and (earlier := batches.find_retried(session, owner, retry)):
            return earlier

    items = _items(site, visible, new)
    with site.database.transaction() as session:
        users.lock_active(session, owner)
        if retry and (earlier := batches.find_retried(session, owner, retry)):
            return earlier

        admission.check_service_quota(session, site, owner, len(items))
        batch = batches.add(session, owner, items, new.options, timedelta(days=site.limits.batch_days), retry)

    log.info("queued a batch", batch=batch.id, items=batch.total, user=owner.name)
    site.broker.wake_a_worker()
    return batch


def _items(site: Site, visible: VisibleProblems, new: NewBatch) -> list[Item]:
    gpus: dict[tuple[str, Language], str | None] = {}
    items = []
    for index, entry in enumerate(new.submissions):
        try:
            problem = visible.get(entry.problem)
            language = admission.language_for(problem, entry.language)
            if (kind := (problem.slug, language)) not in gpus:
                gpus[kind] = admission.gpu_for(site, problem, language, new.gpu)
        except HTTPException as error:
            status = 422 if error.status_code == 404 else error.status_code
            raise HTTPException(status, f"submissions.{index}: {error.detail}") from None

        cleaned, refusal = _cleaned(entry)
        items.append(Item(cleaned, problem.version, language, gpus[kind], refusal))
    return items


def _cleaned(entry: Entry) -> tuple[Entry, Result | None]:
    try:
        return entry.model_copy(update={"source": clean_source(entry.source)}), None
    except SourceError as error:
        failure = Failure(message=str(error))
        refusal = Result(verdict=Verdict.COMPILE_ERROR, summary=str(error), device=None, failure=failure)
        return entry.model_copy(update={"source": ""}), refusal
