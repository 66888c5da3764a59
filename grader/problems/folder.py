"""One problem folder."""

import hashlib
import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from grader.problems.spec import Spec
from grader.results import Verdict
from grader.source import decode_text

_SLUG = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
_GRADED_KEYS = {"arguments": True, "tolerance": True, "limits": True, "rules": True, "examples": True}
_PROSE_KEYS = {"rules": {"advice"}, "examples": {"__all__": {"note"}}}


class ProblemError(Exception):
    """A problem folder is broken."""

    def __init__(self, folder: Path, faults: Iterable[str]) -> None:
        self.folder = folder
        self.faults = tuple(faults)
        super().__init__(f"{folder.name}: {'; '.join(self.faults)}")


@dataclass(frozen=True)
class Sample:
    """A solution that must get the verdict that its folder names."""

    path: Path
    verdict: Verdict

    @property
    def source(self) -> str:
        return decode_text(self.path.read_bytes())


@dataclass(frozen=True)
class Problem:
    slug: str
    folder: Path
    spec: Spec
    statement: str
    starter: str
    reference_source: str
    version: str
    """A hash of all that affects grading."""

    def samples(self) -> list[Sample]:
        return [
            Sample(path, verdict)
            for verdict in Verdict
            for path in sorted((self.folder / "solutions" / verdict.value).glob("*.py"))
        ]


def load_problem(folder: Path) -> Problem:
    """Read a folder, or raise `ProblemError`. Runs none of its Python."""
    folder = folder.resolve()
    if not _SLUG.fullmatch(folder.name):
        raise ProblemError(folder, ["the folder's name may hold only a-z, 0-9 and single hyphens"])

    texts, faults = {}, []
    for name in ("problem.toml", "statement.md", "starter.py", "reference.py"):
        try:
            texts[name] = decode_text((folder / name).read_bytes())
        except OSError as error:
            faults.append(f"{name}: {error.strerror}")
    if faults:
        raise ProblemError(folder, faults)

    spec = _parse_spec(folder, texts["problem.toml"])
    graded = spec.model_dump_json(include=_GRADED_KEYS, exclude=_PROSE_KEYS, exclude_defaults=True)  # type: ignore[arg-type]
    return Problem(
        slug=folder.name,
        folder=folder,
        spec=spec,
        statement=texts["statement.md"],
        starter=texts["starter.py"],
        reference_source=texts["reference.py"],
        version=hashlib.sha256((graded + texts["reference.py"]).encode()).hexdigest()[:12],
    )


def _parse_spec(folder: Path, text: str) -> Spec:
    try:
        return Spec.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise ProblemError(folder, [f"problem.toml: {error}{_quoted_line(error, text)}"]) from error
    except ValidationError as error:
        faults = []
        for fault in error.errors():
            key = ".".join(map(str, fault["loc"]))
            faults.append(": ".join(filter(None, ["problem.toml", key, fault["msg"]])))
        raise ProblemError(folder, faults) from error


def _quoted_line(error: tomllib.TOMLDecodeError, text: str) -> str:
    """The line at fault, with its invisible characters spelled out."""
    place = re.search(r"\(at line (\d+), column \d+\)$", str(error))
    if place is None:
        return ""

    line = text.split("\n")[int(place[1]) - 1]
    return f": {line[:120]!r}"
