"""Learners who each keep one submission in the queue and its event stream open, and workers who take them.

The workers are played here, with the queue's own calls and no grading, since the subject is the web process.
"""

import asyncio
import json
import multiprocessing
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

from grader.problems import Catalog
from store import heartbeats, queue
from store.database import Database
from tests.e2e import add_one
from tests.store.abilities import abilities
from tests.store.results import CASE, timed

SLUG = "sdpa-three-stage"
CASES = 12

_processes = multiprocessing.get_context("spawn")


class Crowd:
    """Runs in a process of its own, so that its work is not in the times that the caller measures."""

    def __init__(self, url: str, database_url: str, learners: list[dict[str, str]], pace: float) -> None:
        """`pace` is how many submissions are finished in a second."""
        self.open_streams, self.events, self.verdicts, self.errors = (_processes.Value("i") for _ in range(4))
        self._address = urlsplit(url)
        self._database_url = database_url
        self._learners = learners
        self._pace = pace

    @contextmanager
    def running(self) -> Iterator[None]:
        process = _processes.Process(target=self._main)
        process.start()
        try:
            yield
        finally:
            process.kill()
            process.join()

    def _main(self) -> None:
        asyncio.run(self._gather())

    async def _gather(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            for headers in self._learners:
                tasks.create_task(self._be_a_learner(headers["Authorization"]))
                await asyncio.sleep(0.02)
            await asyncio.to_thread(self._be_the_workers)

    async def _be_a_learner(self, authorization: str) -> None:
        body = json.dumps({"problem": SLUG, "source": add_one.CORRECT})
        while True:
            try:
                posted = await self._request("POST /api/v1/submissions", authorization, body)
                submission = json.loads(await posted.read())
                await self._follow(submission["id"], authorization)
            except (OSError, EOFError) as error:
                print(f"A learner failed: {error!r}")
                self.errors.value += 1
                await asyncio.sleep(1)

    async def _follow(self, submission_id: str, authorization: str) -> None:
        stream = await self._request(f"GET /api/v1/submissions/{submission_id}/events", authorization)
        self.open_streams.value += 1
        try:
            last = b""
            async for line in stream:
                if line.startswith(b"event:"):
                    self.events.value += 1
                    last = line
        finally:
            self.open_streams.value -= 1

        if b"finished" not in last:
            raise EOFError("the stream ended before the verdict")
        self.verdicts.value += 1

    async def _request(self, line: str, authorization: str, body: str = "") -> asyncio.StreamReader:
        """Returns the response's body. httpx would spend more on 1,000 connections than the server does."""
        reader, writer = await asyncio.open_connection(self._address.hostname, self._address.port)
        head = [f"{line} HTTP/1.0", f"Authorization: {authorization}", "Content-Type: application/json"]
        writer.write("\r\n".join([*head, f"Content-Length: {len(body)}", "", body]).encode())

        # A writer that is collected closes its connection.
        reader.writer = writer
        status = (await reader.readuntil(b"\r\n\r\n")).split()[1]
        if not status.startswith(b"2"):
            raise OSError(f"{line}: {status.decode()}")
        return reader

    def _be_the_workers(self) -> None:
        able = abilities(**{SLUG: Catalog().get(SLUG).version})
        with closing(Database(self._database_url)) as database:
            while True:
                started = time.monotonic()
                with database.transaction() as session:
                    heartbeats.beat(session, "played", able)
                    job = queue.claim(session, "played", able)

                for number in range(1, CASES + 1):
                    time.sleep(max(0, started + number / CASES / self._pace - time.monotonic()))
                    with database.transaction() as session:
                        queue.record_case(session, job, CASE.model_copy(update={"name": str(number)}))

                with database.transaction() as session:
                    queue.finish(session, job, timed())
