"""Uploads of add-one under another name, and a worker's part in them, played by hand."""

from pathlib import PurePosixPath

from grader.problems.archive import Package, read_folder
from store import shelf, uploads, verifications
from store.upload_tables import Report, UploadFinding
from tests.e2e import add_one

SLUG = "plus-one"
SOUND = UploadFinding(level="ok", place="reference.py", detail="all is well")
FAULTY = UploadFinding(level="fault", place="reference.py:3", detail="<b>mended</b> it must be")


def package(slug=SLUG, **appended):
    """`reference_py="..."` adds the text to the end of reference.py."""
    files = dict(read_folder(add_one.FOLDER).files)
    for name, text in appended.items():
        path = PurePosixPath(name.replace("_", "."))
        files[path] = files.get(path, b"") + text.encode()
    return Package(slug, files)


def add(session, uploader, **appended):
    files = package(**appended)
    return uploads.add(session, uploader, files, shelf.unpack(files))


def verify(session, *findings, platform_failed=False):
    """The oldest that waits."""
    held = verifications.claim(session, verifications.waiting(session)[0])
    report = Report(device="H200", findings=findings or (SOUND,), platform_failed=platform_failed)
    verifications.finish(session, held, report)
    return held.upload_id
