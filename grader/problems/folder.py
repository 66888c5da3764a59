"""One problem folder."""

import hashlib
import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from grader.problems.spec import Spec
from grader.problems.toml_faults import schema_faults, syntax_fault
from grader.results import Verdict
from grader.source import decode_text

SLUG = re.compile(r"(?=.{,100}$)[a-z0-9]+(-[a-z0-9]+)*")
REQUIRED_FILES = ("problem.toml", "statement.md", "starter.py", "reference.py")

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
    spec_source: str
    statement: str
    starter: str
    reference_source: str
    version: str
    """A hash of all that affects grading."""

    @property
    def model_path(self) -> Path:
        return self.folder / "solutions/accepted/model.py"

    def samples(self) -> list[Sample]:
        return [
            Sample(path, verdict)
            for verdict in Verdict
            for path in sorted((self.folder / "solutions" / verdict.value).glob("*.py"))
        ]


def load_problem(folder: Path) -> Problem:
    """Read a folder, or raise `ProblemError`. Runs none of its Python."""
    folder = folder.resolve()
    check_name(folder.name, folder)

    texts, faults = {}, []
    for name in REQUIRED_FILES:
        try:
            texts[name] = decode_text((folder / name).read_bytes())
        except OSError as error:
            faults.append(f"{name}: {error.strerror}")

    spec = _parse_spec(texts["problem.toml"], faults) if "problem.toml" in texts else None
    if faults or spec is None:
        raise ProblemError(folder, faults)

    graded = spec.model_dump_json(include=_GRADED_KEYS, exclude=_PROSE_KEYS, exclude_defaults=True)  # type: ignore[arg-type]
    return Problem(
        slug=folder.name,
        folder=folder,
        spec=spec,
        spec_source=texts["problem.toml"],
        statement=texts["statement.md"],
        starter=texts["starter.py"],
        reference_source=texts["reference.py"],
        version=hashlib.sha256((graded + texts["reference.py"]).encode()).hexdigest()[:12],
    )


def check_name(name: str, folder: Path) -> None:
    if not SLUG.fullmatch(name):
        raise ProblemError(
            folder, ["the folder's name may hold only a-z, 0-9 and single hyphens, 100 at most"]
        )


def _parse_spec(text: str, faults: list[str]) -> Spec | None:
    try:
        return Spec.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        faults.append(syntax_fault(error, text))
    except ValidationError as error:
        faults += schema_faults(error, text)
    return None
