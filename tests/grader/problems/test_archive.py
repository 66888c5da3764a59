import io
import stat
import struct
import tracemalloc
import warnings
import zipfile
from pathlib import PurePosixPath

import pytest

from grader.problems import load_problem
from grader.problems.archive import ArchiveError, read_folder, read_package, read_zip
from tests.e2e import add_one

CLEAN = read_folder(add_one.FOLDER)
FILES = {str(path): data for path, data in CLEAN.files.items()}
COMMIT = b"0123456789abcdef0123456789abcdef01234567"


def zipped(*entries, under="add-one/", comment=b"", method=zipfile.ZIP_DEFLATED, rename=str):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive, warnings.catch_warnings(action="ignore"):
        archive.comment = comment
        for name, data in [*((rename(under + name), data) for name, data in FILES.items()), *entries]:
            archive.writestr(name, data)
    return buffer.getvalue()


def special(name, kind):
    entry = zipfile.ZipInfo(name)
    entry.external_attr = (kind | 0o777) << 16
    return entry, "target"


def patched(data, offset, value):
    """Changes a field of the last entry in the central directory."""
    at = data.rindex(b"PK\x01\x02") + offset
    return data[:at] + value + data[at + len(value) :]


SAVED_ELSEWHERE = {
    "macOS": zipped(
        ("add-one/", ""),
        ("add-one/.DS_Store", "x"),
        ("add-one/Icon\r", ""),
        ("__MACOSX/add-one/._problem.toml", "x"),
    ),
    "Explorer": zipped(("add-one/Thumbs.db", "x"), ("add-one/Desktop.ini", "x")),
    "PowerShell": zipped(("add-one\\solutions\\", ""), rename=lambda name: name.replace("/", "\\")),
    "no folder": zipped(under=""),
    "tar": zipped(under="./"),
    "two folders deep": zipped(("Lab 1/notes.txt", "x"), under="Lab 1/add-one/"),
    "a checkout": zipped(
        ("add-one/.git/HEAD", "x"),
        ("add-one/__pycache__/reference.pyc", "x"),
        special("add-one/.venv/bin/python", stat.S_IFLNK),
    ),
    "GitHub, a branch": zipped(under="add-one-main/", comment=COMMIT),
    "GitHub, a tag": zipped(under="add-one-1.2.0/", comment=COMMIT),
    "GitHub, a commit": zipped(under=f"add-one-{COMMIT.decode()}/", comment=COMMIT),
    "GitHub, a course": zipped(("labs-main/README.md", "x"), under="labs-main/add-one/", comment=COMMIT),
    "uncompressed": zipped(method=zipfile.ZIP_STORED),
}


@pytest.mark.parametrize("maker", SAVED_ELSEWHERE)
def test_a_zip_reads_the_same_whoever_made_it(maker):
    assert read_zip(SAVED_ELSEWHERE[maker], file_name="add-one (2).zip") == CLEAN


def test_a_package_keeps_its_problem_through_storing_and_unpacking(tmp_path):
    stored = read_package(CLEAN.zipped())

    assert (stored, stored.digest) == (CLEAN, CLEAN.digest)
    assert load_problem(stored.write(tmp_path)).version == load_problem(add_one.FOLDER).version


def test_a_name_renames_a_problem_or_picks_one_of_several():
    several = zipped(("labs/other/problem.toml", "x"), under="labs/add-one/")

    assert read_zip(zipped(under="Lab 1/"), "lab-1").slug == "lab-1"
    assert read_zip(zipped(under="resnet-main/")).slug == "resnet-main"
    assert read_zip(several, "add-one") == CLEAN
    assert read_zip(zipped(("other/problem.toml", "x"), under="Add_one/"), "add-one") == CLEAN
    with pytest.raises(ArchiveError, match="2 problems, such as 'add-one', 'other'"):
        read_zip(several)


ZEROS = ("add-one/zeros", bytes(50_000_000))
REFUSED = {
    "parent": (lambda: zipped(("add-one/../../x", "")), "leads out"),
    "parent by backslash": (lambda: zipped(("add-one\\..\\x", "")), "leads out"),
    "absolute": (lambda: zipped(("/add-one/x", "")), "leads out"),
    "drive": (lambda: zipped(("C:\\x", "")), "leads out"),
    "link": (lambda: zipped(special("add-one/figure.js", stat.S_IFLNK)), "is a link"),
    "device": (lambda: zipped(special("add-one/x", stat.S_IFCHR)), "special file"),
    "twice": (lambda: zipped(("add-one/./reference.py", "")), "twice"),
    "file as folder": (lambda: zipped(("add-one/starter.py/x", "")), "inside a file"),
    "long name": (lambda: zipped(("add-one/" + "é" * 130, "")), "too long"),
    "newline": (lambda: zipped(("add-one/a\nb", "")), "unusual characters"),
    "many files": (lambda: zipped(*((f"add-one/{number}", "") for number in range(500))), "500 files"),
    "bomb": (lambda: zipped(ZEROS), "8 MB"),
    "bomb that lies": (lambda: patched(zipped(ZEROS), 24, struct.pack("<I", 10)), "damaged"),
    "bzip2": (lambda: zipped(method=zipfile.ZIP_BZIP2), "Deflate"),
    "encrypted": (lambda: patched(zipped(), 8, b"\x01"), "password"),
    "large": (lambda: zipped(("add-one/x", bytes(2_000_000)), method=zipfile.ZIP_STORED), "2 MB"),
    "cut short": (lambda: zipped()[:-30], "damaged"),
    "empty": (lambda: b"", "not a zip"),
    "no problem": (lambda: zipped(rename=lambda name: name + ".txt"), "no problem.toml"),
    "bad name": (lambda: zipped(under="Lab 1/"), "'Lab 1' cannot be a problem's name"),
}


@pytest.mark.parametrize("kind", REFUSED)
def test_a_hostile_zip_is_refused_before_it_is_unpacked(kind):
    make, message = REFUSED[kind]
    data = make()

    tracemalloc.start()
    try:
        with pytest.raises(ArchiveError, match=message):
            read_zip(data)
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()


def test_no_damaged_byte_causes_any_other_error():
    data = zipped()
    outcomes = set()
    for at in range(0, len(data), 2):
        try:
            outcomes.add(read_zip(data[:at] + bytes([data[at] ^ 0xFF]) + data[at + 1 :]).slug)
        except ArchiveError:
            outcomes.add("refused")

    assert outcomes == {"add-one", "refused"}


def test_a_folder_is_read_without_its_litter_and_with_its_linked_files(tmp_path):
    folder = CLEAN.write(tmp_path)
    (folder / ".git").mkdir()
    (folder / ".git/HEAD").write_text("x")
    (tmp_path / "shared.py").write_text("SHARED = 1")
    (folder / "shared.py").symlink_to(tmp_path / "shared.py")

    assert read_folder(folder).files == CLEAN.files | {PurePosixPath("shared.py"): b"SHARED = 1"}

    (folder / "loop").symlink_to(tmp_path)
    with pytest.raises(ArchiveError, match="neither a file"):
        read_folder(folder)
