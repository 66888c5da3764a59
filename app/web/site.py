"""What every route works with."""

import asyncio
from dataclasses import dataclass, field
from typing import Annotated

import structlog
from fastapi import Depends, HTTPException, Request

from app.accounts import Accounts
from app.limits import Limits
from app.sso.settings import SignInSettings
from app.web.waits import Waits
from app.web.watcher import Watcher
from grader.languages import Language
from grader.problems import Catalog
from grader.results import Device
from store import heartbeats, options, queue, submissions
from store.abilities import Abilities, languages_of, unmet_need
from store.database import Database
from store.models import Role, Status
from store.obstacles import obstacle
from store.shelf import Shelf
from store.submissions import Submission
from store.users import User
from workers.broker import Broker

log = structlog.get_logger()


@dataclass(frozen=True)
class Site:
    database: Database
    broker: Broker
    shelf: Shelf
    """Has the unlisted problems too. What a user may see is in `app.web.visible_problems`."""

    accounts: Accounts
    watcher: Watcher
    limits: Limits
    metrics_token: str | None = field(default=None, repr=False)
    sign_in: SignInSettings = field(default_factory=SignInSettings, repr=False)
    waits: Waits = field(default_factory=Waits)
    hashing_turns: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(4))
    """Enough to keep argon2's thread busy, and few of the 40 threads."""

    outside_turns: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(8))

    @property
    def catalog(self) -> Catalog:
        """The folders and the uploads, as they are now."""
        return self.shelf.catalog()

    def submission(self, submission_id: str, reader: User) -> Submission:
        """Someone else's submission is answered like one that does not exist."""
        with self.database.transaction() as session:
            submission = submissions.find(session, submission_id, reader)

        if submission is None:
            raise HTTPException(404, "You have no submission with this id.")
        return submission

    def source(self, submission: Submission) -> str:
        with self.database.transaction() as session:
            return submissions.source(session, submission)

    def cancel(self, submission: Submission, user: User) -> Submission:
        """Cancelling it again changes nothing."""
        if not may_cancel(user, submission):
            raise HTTPException(403, "Only its author and admins can cancel a submission.")

        with self.database.transaction() as session:
            was_unfinished = queue.cancel(session, submission.id, by_author=user.id == submission.author.id)
        if was_unfinished:
            log.info("cancelled", submission=submission.id, user=user.name)

        submission = self.submission(submission.id, user)
        if submission.status != Status.CANCELLED:
            raise HTTPException(409, "This submission has its verdict, so it can no longer be cancelled.")
        return submission

    def obstacle(self, submission: Submission) -> str | None:
        """Why no worker can take it, if it is queued and none can."""
        return obstacle(submission, self.workers()) if submission.status is Status.QUEUED else None

    def is_registration_open(self) -> bool:
        with self.database.transaction() as session:
            return options.is_registration_open(session)

    def workers(self) -> tuple[Abilities, ...]:
        with self.database.transaction() as session:
            return heartbeats.live(session)

    def devices(self) -> tuple[Device, ...]:
        return tuple(worker.device for worker in self.workers())

    def gpu_models(self, language: Language) -> list[str]:
        """Those that a submission can name now."""
        devices = (worker.device for worker in self.workers() if language in worker.languages)
        return sorted({device.name for device in devices if device.kind == "gpu"})

    def unmet_need(self, problem: str, language: Language, gpu: str | None = None) -> str | None:
        """What the live workers' GPUs lack for this problem, if they all do."""
        fluent = (worker for worker in self.workers() if language in worker.languages)
        return unmet_need([worker for worker in fluent if gpu in (None, worker.device.name)], problem)

    def open_languages(self) -> tuple[Language, ...]:
        """Those in which submissions are taken now. While no worker is up, any may wait for the first.

        Problem versions play no part here, since a heartbeat lags behind an edit of a folder.
        """
        return languages_of(self.workers()) or tuple(Language)


def may_cancel(user: User, submission: Submission) -> bool:
    return user.id == submission.author.id or user.role is Role.ADMIN


def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


async def _this_site(request: Request) -> Site:
    """A dependency that is not async would take a thread."""
    return site_of(request)


ThisSite = Annotated[Site, Depends(_this_site)]
