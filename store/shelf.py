"""Uploaded problems as folders of this process. The database has the only lasting copy of each."""

import atexit
import fcntl
import os
import secrets
import shutil
import tempfile
import threading
import weakref
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from sqlalchemy import Row, func, select, tuple_
from sqlalchemy.orm import Session

from grader.problems import Catalog, Problem, ProblemError, load_problem
from grader.problems.archive import Package, read_package
from store import lanes, uploads
from store.database import Database
from store.models import Status, SubmissionRow
from store.upload_tables import UploadedProblemRow, UploadRow, UploadStatus

DIRECTORY = Path(tempfile.gettempdir()).resolve() / f"kernelgrade-uploads-{secrets.token_hex(8)}"
"""Made when it is first needed. Submissions must not read it."""

_UPLOADS = select(UploadRow.id, UploadRow.slug, UploadRow.digest)
_LIVE = _UPLOADS.join(UploadedProblemRow, UploadedProblemRow.live_id == UploadRow.id).order_by(UploadRow.slug)

_making = threading.Lock()


class UnpackError(ProblemError):
    """This host's fault, and not the upload's."""


class Shelf:
    """Adds the uploads to the problems in `folders`. Each is unpacked once, and kept while it is in use.

    Neither it nor a catalog is for use inside a transaction, which would last as long as the disk takes.
    """

    def __init__(self, database: Database, folders: Catalog) -> None:
        self._database = database
        self.folders = folders
        self._unpacked = weakref.WeakValueDictionary[str, Problem | ProblemError]()
        self._unpacking = threading.Lock()
        self._last: Catalog = folders

    def catalog(self, *, with_earlier: bool = False) -> Catalog:
        """As the database has them now. `with_earlier` adds the versions that submissions still wait for."""
        with self._database.transaction() as session:
            live_rows, awaited_rows = session.execute(_LIVE).all(), _awaited(session) if with_earlier else ()

        live, awaited = ([self._entry(*row) for row in rows] for rows in (live_rows, awaited_rows))
        current = {(each.slug, each.version) for each in live if isinstance(each, Problem)}
        earlier = [
            each for each in awaited if isinstance(each, Problem) and (each.slug, each.version) not in current
        ]
        self._last = catalog = self.folders.with_uploads(live, earlier)
        return catalog

    def upload(self, upload_id: int) -> Problem | ProblemError:
        with self._database.transaction() as session:
            row = session.execute(_UPLOADS.where(UploadRow.id == upload_id)).one()
        return self._entry(*row)

    def _entry(self, upload_id: int, slug: str, digest: str) -> Problem | ProblemError:
        with self._unpacking:
            if entry := self._unpacked.get(digest):
                return entry

            with self._database.transaction() as session:
                archive = uploads.archive(session, upload_id)
            if archive is None:
                return ProblemError(Path(slug), ["its upload has been cancelled"])

            try:
                entry = unpack(read_package(archive))
            except ProblemError as error:
                entry = ProblemError(error.folder, error.faults)
            except OSError as error:
                return UnpackError(Path(slug), [f"it cannot be unpacked in {DIRECTORY}: {error.strerror}"])

            self._unpacked[digest] = entry
            return entry


def _awaited(session: Session) -> Sequence[Row[int, str, str]]:
    """The uploads that unfinished submissions name."""
    if session.scalar(select(UploadRow.id).limit(1)) is None:
        return ()

    front, row = lanes.fronts(session), SubmissionRow
    running = select(row.problem, row.problem_version).filter_by(status=Status.RUNNING)
    unfinished = select(front.problem, front.problem_version).union_all(running)
    latest = (
        select(func.max(UploadRow.id))
        .where(UploadRow.status == UploadStatus.PASSED)
        .where(tuple_(UploadRow.slug, UploadRow.version).in_(unfinished))
        .group_by(UploadRow.slug, UploadRow.version)
        .correlate(None)
    )
    return session.execute(_UPLOADS.where(UploadRow.id.in_(latest))).all()


def unpack(package: Package) -> Problem:
    """Its folder lasts as long as the value that is returned. Raises `ProblemError`."""
    with _making:
        directory = Path(tempfile.mkdtemp(dir=_directory()))

    try:
        problem = load_problem(package.write(directory))
    except BaseException:
        shutil.rmtree(directory)
        raise

    weakref.finalize(problem, shutil.rmtree, directory, ignore_errors=True)
    return problem


@cache
def _directory() -> Path:
    DIRECTORY.mkdir(mode=0o700)
    atexit.register(shutil.rmtree, DIRECTORY, ignore_errors=True)

    # systemd deletes old files in /tmp, but not in a folder that is locked.
    fcntl.flock(os.open(DIRECTORY, os.O_RDONLY), fcntl.LOCK_SH)
    return DIRECTORY
