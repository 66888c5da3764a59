"""A problem's sample solutions: whole files, and the edits of them that solutions/mistakes.toml lists."""

import difflib
import re
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pydantic import Field, ValidationError

from grader.frozen import Frozen
from grader.languages import Language
from grader.problems.mistakes import Mistake, mistake_from, mistake_in
from grader.results import Verdict
from grader.source import decode_text

MISTAKES_FILE = "solutions/mistakes.toml"

_NAME = re.compile(r"[\w-]{1,100}")


class Edited(NamedTuple):
    source: str
    mistake: Mistake | None


@dataclass(frozen=True)
class Sample:
    """A solution that must get the verdict that its folder names."""

    path: Path
    """An edit has no file. Its path is where one would be, so read `source`."""

    verdict: Verdict
    language: Language
    edited: Edited | None = None

    @property
    def source(self) -> str:
        return self.edited.source if self.edited else decode_text(self.path.read_bytes())

    @property
    def mistake(self) -> Mistake | None:
        return self.edited.mistake if self.edited else mistake_in(self.source)


class EditFault(NamedTuple):
    message: str
    line: int | None = None


class _Replacement(Frozen):
    old: str = Field(min_length=1)
    new: str


class _Entry(Frozen):
    mistake: str = ""
    verdict: Verdict = Verdict.WRONG_ANSWER
    of: str = Field("model", pattern=r"^[\w-]+$")
    triton: tuple[_Replacement, ...] = ()
    cuda: tuple[_Replacement, ...] = ()


def samples_in(folder: Path, languages: Sequence[Language]) -> list[Sample]:
    """An edit that cannot be made is left out, and `verify` reports it."""
    files = (
        Sample(path, verdict, language)
        for language in languages
        for verdict in Verdict
        for path in (folder / "solutions" / verdict.value).glob(f"*{language.suffix}")
    )
    samples = [*files, *(each for each in edits_in(folder, languages) if isinstance(each, Sample))]
    verdicts = list(Verdict)
    return sorted(
        samples, key=lambda each: (languages.index(each.language), verdicts.index(each.verdict), each.path)
    )


def edits_in(folder: Path, languages: Sequence[Language]) -> Iterator[Sample | EditFault]:
    try:
        text = decode_text((folder / MISTAKES_FILE).read_bytes())
        tables = tomllib.loads(text)
    except FileNotFoundError:
        return
    except (OSError, ValueError, RecursionError) as error:
        yield EditFault(str(error))
        return

    for name, table in tables.items():
        try:
            yield from _samples_of(folder, languages, name, _Entry.model_validate(table))
        except ValidationError as error:
            yield EditFault(f"{name}: {'; '.join(_complaints(error))}", _line_of(text, name))
        except ValueError as error:
            yield EditFault(f"{name}: {error}", _line_of(text, name))


def _samples_of(folder: Path, languages: Sequence[Language], name: str, entry: _Entry) -> Iterator[Sample]:
    edits = {language: edit for language in Language if (edit := getattr(entry, language.value))}
    if not _NAME.fullmatch(name):
        raise ValueError("a name may hold only letters, digits, _ and -")
    if not edits:
        raise ValueError(f"it needs an edit under {' or '.join(Language)}")

    for language, replacements in edits.items():
        original = folder / f"solutions/accepted/{entry.of}{language.suffix}"
        path = folder / f"solutions/{entry.verdict}/{name}{language.suffix}"
        if language not in languages:
            raise ValueError(f"the problem has no starter{language.suffix}")
        if not original.is_file():
            raise ValueError(f"{original.relative_to(folder)} is missing")
        if path.exists():
            raise ValueError(f"{path.relative_to(folder)} has this name too")

        source = _replaced(decode_text(original.read_bytes()), replacements, original.name)
        yield Sample(path, entry.verdict, language, Edited(source, mistake_from(entry.mistake)))


def _replaced(source: str, replacements: Iterable[_Replacement], file: str) -> str:
    for each in replacements:
        if (count := source.count(each.old)) != 1:
            raise ValueError(f"{each.old!r} must occur once in {file}, and occurs {count} times")
        source = source.replace(each.old, each.new)
    return source


def _complaints(error: ValidationError) -> Iterator[str]:
    for fault in error.errors():
        place, message = ".".join(map(str, fault["loc"])), fault["msg"]
        if fault["type"] == "extra_forbidden":
            keys = list((_Entry if len(fault["loc"]) == 1 else _Replacement).model_fields)
            nearest = difflib.get_close_matches(str(fault["loc"][-1]), keys, n=1) or keys
            message = f"unknown key. Did you mean {' or '.join(map(repr, nearest))}?"
        yield f"{place}: {message}" if place else "it must be a [table]"


def _line_of(text: str, name: str) -> int | None:
    found = re.search(rf"(?m)^[ \t\[\"']*{re.escape(name)}[\"']?[ \t]*[\].=]", text)
    return found and text.count("\n", 0, found.start()) + 1
