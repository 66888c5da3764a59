"""A submission's event stream.

FastAPI can make one from a generator, but spends two more tasks and their queues on each, which for a
thousand streams is a large part of the process's memory.
"""

import asyncio
from collections.abc import AsyncIterator

from fastapi.sse import KEEPALIVE_COMMENT, EventSourceResponse, format_sse_event

from app.web.schemas import SubmissionState
from app.web.site import Site
from store.submissions import Submission

_KEEPALIVE_SECONDS = 15


def event_stream(site: Site, submission: Submission) -> EventSourceResponse:
    # The header keeps nginx from holding events back.
    return EventSourceResponse(_events(site, submission), headers={"X-Accel-Buffering": "no"})


async def _events(site: Site, submission: Submission) -> AsyncIterator[bytes]:
    watcher = site.watcher
    obstacle = await watcher.obstacle(submission)
    yield await _event(site, submission, obstacle)

    while not (submission.status.is_final or watcher.is_closed):
        changed = await watcher.changed(submission, _KEEPALIVE_SECONDS)
        submission = changed or submission

        # Workers come and go without any change to the submission.
        last_obstacle, obstacle = obstacle, await watcher.obstacle(submission)
        is_news = changed or obstacle != last_obstacle
        yield await _event(site, submission, obstacle) if is_news else KEEPALIVE_COMMENT


async def _event(site: Site, submission: Submission, obstacle: str | None) -> bytes:
    """The source is sent once, and not at each move in the queue."""
    source = await asyncio.to_thread(site.source, submission) if submission.status.is_final else None
    state = SubmissionState.of(submission, obstacle, source).model_dump_json()
    return format_sse_event(data_str=state, event=submission.status.value, id=str(submission.revision))
