"""The sources of a batch as users keep them: a folder, or a JSON Lines file."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from pydantic import ValidationError

from app.cli.terminal import UsageError
from grader.batches import Entry
from grader.languages import Language, language_of
from grader.source import MAX_SOURCE_BYTES, SourceError, decode_text, plain_text

LINE_TAG = re.compile(r"line \d+")
"""What a line that has no tag gets."""

_SUFFIXES = (".jsonl", ".ndjson")

# No source within the limit makes a larger file, even as UTF-32 with two characters to end a line.
MAX_FILE_BYTES = 8 * MAX_SOURCE_BYTES + 8


def is_batch(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in _SUFFIXES


def read_entries(path: Path, problem: str | None, language: Language | None) -> list[Entry]:
    """`problem` and `language` are for those that name none."""
    try:
        entries = list((_in_folder if path.is_dir() else _in_lines)(path, problem, language))
    except OSError as error:
        raise UsageError(f"Cannot read {error.filename}: {error.strerror}.") from None

    if not entries:
        raise UsageError(f"There is no source in {path}.")

    # What is cut off here is still too large, so it gets its compile error without filling a request.
    return [
        entry.model_copy(update={"source": entry.source[: 2 * MAX_SOURCE_BYTES + 8]}) for entry in entries
    ]


def _in_folder(folder: Path, problem: str | None, language: Language | None) -> Iterator[Entry]:
    for file in sorted(folder.rglob("*")):
        name = Path(os.fsencode(file.relative_to(folder)).decode(errors="backslashreplace"))
        if not (language_of(file) and file.is_file()) or any(part.startswith(".") for part in name.parts):
            continue

        with file.open("rb") as stream:
            data = stream.read(MAX_FILE_BYTES + 1)
        try:
            source = decode_text(data)
        except SourceError:
            source = data.decode(errors="replace")

        fields = {
            "problem": problem or name.with_suffix("").parts[0],
            "source": source,
            "language": language or language_of(file),
            "tag": name.as_posix(),
        }
        yield _entry(fields, str(file))


def _in_lines(file: Path, problem: str | None, language: Language | None) -> Iterator[Entry]:
    for number, line in enumerate(_lines_of(file.read_bytes()), 1):
        if not line.strip():
            continue

        place = f"{file}, line {number}"
        if line.lstrip().startswith("["):
            raise UsageError(f"{place} begins an array. Put an object on each line, as `jq -c '.[]'` does.")
        try:
            given = json.loads(line, strict=False)
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{place} is not JSON: {getattr(error, 'msg', error)}.") from None
        if not isinstance(given, dict):
            raise UsageError(f'{place} must be an object, such as {{"problem": "...", "source": "..."}}.')

        fields: dict[str, object] = {"problem": problem, "language": language, "tag": f"line {number}"}
        fields |= {name: given[name] for name in Entry.model_fields if given.get(name) is not None}
        if "source" in given:
            fields["source"] = given["source"]
        if isinstance(fields["language"], str):
            fields["language"] = fields["language"].strip().lower()
        if fields["problem"] is None:
            raise UsageError(f"{place} names no problem. Add one there, or before the file's name.")
        yield _entry(fields, place)


def _lines_of(data: bytes) -> Iterator[str]:
    """Each is decoded alone, so that one garbled source does not change how the others are read."""
    if not (encoding := json.detect_encoding(data)).startswith("utf-8"):
        data = data.decode(encoding, errors="replace").encode()

    for line in data.splitlines():
        try:
            yield plain_text(line.decode())
        except UnicodeDecodeError:
            yield plain_text(line.decode("cp1252", errors="replace"))


def _entry(fields: object, place: str) -> Entry:
    try:
        return Entry.model_validate(fields)
    except ValidationError as error:
        fault = error.errors()[0]
        raise UsageError(f"{place}: {fault['loc'][0]}: {fault['msg']}.") from None
