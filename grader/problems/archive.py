"""A problem folder as a zip.

Nothing in an archive is trusted: not its names, its kinds of files, nor the sizes that it declares. It is
read into memory within limits, and only plain files under checked names ever reach a disk.
"""

import hashlib
import io
import os
import re
import stat
import zipfile
import zlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from grader.problems.folder import SLUG

MAX_ARCHIVE_BYTES = 2_000_000
MAX_UNPACKED_BYTES = 8_000_000
MAX_FILES = 500

TOO_LARGE = f"A zip may have up to {MAX_ARCHIVE_BYTES // 10**6} MB. Leave out what the problem does not need."

_MAX_PATH_BYTES = 250
_SPEC = "problem.toml"
_LITTER = {"__macosx", "__pycache__", "desktop.ini", "thumbs.db"}
_ENCRYPTED = 0x1

# GitHub names the folder for the repository and the branch, tag or commit, and notes the commit in the zip.
_COMMIT = re.compile(rb"[0-9a-f]{40}")
_REVISION = re.compile(r"-(main|master|[0-9a-f]{40}|v?\d+(\.\d+)+)$")
_DOWNLOADED_AGAIN = re.compile(r" ?\(\d+\)$")


class ArchiveError(ValueError):
    """Why a zip, or a folder, cannot be uploaded."""


@dataclass(frozen=True)
class Package:
    slug: str
    files: Mapping[PurePosixPath, bytes]

    @property
    def digest(self) -> str:
        """The same for the same files, however they were zipped."""
        hashes = [(str(path), hashlib.sha256(data).hexdigest()) for path, data in sorted(self.files.items())]
        return hashlib.sha256(ascii((self.slug, hashes)).encode()).hexdigest()

    def zipped(self) -> bytes:
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for path, data in sorted(self.files.items()):
                archive.writestr(f"{self.slug}/{path}", data)
        return buffer.getvalue()

    def write(self, directory: Path) -> Path:
        """Returns the problem's folder."""
        folder = directory / self.slug
        for path, data in self.files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(data)
        return folder


def read_zip(data: bytes, slug: str = "", file_name: str = "") -> Package:
    """The slug is by default the name of the folder in the zip, or else of the zip."""
    if len(data) > MAX_ARCHIVE_BYTES:
        raise ArchiveError(TOO_LARGE)

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            entries = _entries(archive)
            root = _root(entries, slug)
            paths = [
                path for path in entries if path.parts[:-1][: len(root.parts)] == root.parts and path.name
            ]
            _check_amount([entries[path].file_size for path in paths])

            inside = {path.relative_to(root): entries[path] for path in paths}
            _check_clashes(inside)

            name = slug or _name_of(root, file_name, is_from_github=bool(_COMMIT.fullmatch(archive.comment)))
            return Package(_checked(name), {path: _content(archive, each) for path, each in inside.items()})
    except ArchiveError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OverflowError, ValueError):
        raise ArchiveError("This is not a zip file, or it is damaged. Zip the problem's folder.") from None


def read_package(data: bytes) -> Package:
    """Only for what `Package.zipped` has made."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        names = archive.namelist()
        files = {PurePosixPath(name.partition("/")[2]): archive.read(name) for name in names}
    return Package(names[0].partition("/")[0], files)


def read_folder(folder: Path, slug: str = "") -> Package:
    """The author's own folder, so a link to a file stands for the file."""
    if not (folder / _SPEC).is_file():
        raise ArchiveError(f"There is no {_SPEC} in {folder}.")

    paths = []
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not _is_litter(name)]
        paths += [Path(parent, name) for name in files if not _is_litter(name)]
        paths += [Path(parent, name) for name in folders if Path(parent, name).is_symlink()]

    if odd := [path for path in paths if not path.is_file()]:
        raise ArchiveError(f"{odd[0]} is neither a file nor a link to one.")

    _check_amount([path.stat().st_size for path in paths])
    files_read = {_path(path.relative_to(folder).as_posix()): path.read_bytes() for path in paths}
    return Package(_checked(slug or Path(os.path.abspath(folder)).name), files_read)  # noqa: PTH100


def _entries(archive: zipfile.ZipFile) -> dict[PurePosixPath, zipfile.ZipInfo]:
    entries = {}
    for entry in archive.infolist():
        # Windows PowerShell writes backslashes.
        name = entry.filename.replace("\\", "/")
        if name.startswith("/") or re.match("[A-Za-z]:", name) or ".." in name.split("/"):
            raise ArchiveError(f"The path {_quoted(name)} leads out of the zip.")
        if name.endswith("/") or any(_is_litter(part) for part in name.split("/") if part != "."):
            continue

        if (path := _path(name)) in entries:
            raise ArchiveError(f"The zip holds {_quoted(name)} twice.")
        entries[path] = entry
    return entries


def _is_litter(name: str) -> bool:
    """What desktops, editors, git and Python leave in a folder."""
    return name.startswith(".") or name.lower() in _LITTER or name.endswith("\r")


def _path(name: str) -> PurePosixPath:
    if re.search(r"[\x00-\x1f\\\ud800-\udfff]", name) or len(name.encode()) > _MAX_PATH_BYTES:
        raise ArchiveError(f"The path {_quoted(name)} is too long, or holds unusual characters.")
    return PurePosixPath(name)


def _root(paths: Collection[PurePosixPath], slug: str) -> PurePosixPath:
    roots = sorted(path.parent for path in paths if path.name == _SPEC)
    if not roots:
        raise ArchiveError(f"There is no {_SPEC} in the zip.")

    named = [root for root in roots if root.name == slug]
    alike = [root for root in roots if re.sub("[ _]", "-", root.name.lower()) == slug]
    chosen = (named or alike) if slug and len(roots) > 1 else roots
    if len(chosen) != 1:
        names = ", ".join(_quoted(root.name or ".") for root in roots[:5])
        raise ArchiveError(f"The zip holds {len(roots)} problems, such as {names}. Give the name of one.")
    return chosen[0]


def _name_of(root: PurePosixPath, file_name: str, *, is_from_github: bool) -> str:
    if is_from_github and len(root.parts) == 1:
        return _REVISION.sub("", root.name)
    return root.name or _DOWNLOADED_AGAIN.sub("", PurePosixPath(file_name).stem)


def _checked(slug: str) -> str:
    if not SLUG.fullmatch(slug):
        raise ArchiveError(
            f"{_quoted(slug)} cannot be a problem's name. Give one of up to 100 a-z, 0-9 and single hyphens."
        )
    return slug


def _check_amount(sizes: Collection[int]) -> None:
    if len(sizes) > MAX_FILES:
        raise ArchiveError(f"A problem may have {MAX_FILES} files, and this has {len(sizes):,}.")
    if sum(sizes) > MAX_UNPACKED_BYTES:
        raise ArchiveError(f"A problem's files may have {MAX_UNPACKED_BYTES // 10**6} MB in all, unpacked.")


def _check_clashes(paths: Collection[PurePosixPath]) -> None:
    for path in paths:
        if any(parent in paths for parent in path.parents):
            raise ArchiveError(f"{_quoted(str(path))} lies inside a file.")


def _content(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    name = _quoted(entry.filename)
    if stat.S_IFMT(entry.external_attr >> 16) not in (0, stat.S_IFREG):
        raise ArchiveError(f"{name} is a link or a special file. Put a plain file in its place.")
    if entry.flag_bits & _ENCRYPTED:
        raise ArchiveError(f"{name} is encrypted. Zip the folder without a password.")

    # Only with these, and only if asked for a size, does zipfile unpack no more than that.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ArchiveError(f"{name} is compressed in an unusual way. Zip the folder with Deflate.")
    with archive.open(entry) as file:
        return file.read(entry.file_size)


def _quoted(name: str) -> str:
    return repr(name[:100])
