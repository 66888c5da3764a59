"""One problem folder."""

import hashlib
import json
import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from grader.languages import Language
from grader.problems.modules import read_helpers
from grader.problems.samples import Sample, samples_in
from grader.problems.signatures import (
    CudaParameter,
    cuda_faults,
    cuda_parameters,
    is_default_cuda_call,
    listed_parameter_faults,
    signature,
)
from grader.problems.spec import Spec
from grader.problems.toml_faults import TOO_DEEP, TOO_LARGE, excess_fault, placed, schema_faults, syntax_fault
from grader.results import Device
from grader.source import SourceError, decode_text

SLUG = re.compile(r"(?=.{,100}$)[a-z0-9]+(-[a-z0-9]+)*")

_REQUIRED_FILES = ("problem.toml", "statement.md", "reference.py")
_STARTERS = {language: f"starter{language.suffix}" for language in Language}
LOADED_FILES = (*_REQUIRED_FILES, *_STARTERS.values())

_GRADED_KEYS = {
    "arguments": True,
    "tolerance": True,
    "limits": True,
    "rules": True,
    "groups": True,
    "kernelbench": True,
    "examples": True,
}
_PROSE_KEYS = {"rules": {"advice"}, "examples": {"__all__": {"note"}}}


class ProblemError(Exception):
    """A problem folder is broken."""

    def __init__(self, folder: Path, faults: Iterable[str]) -> None:
        self.folder = folder
        self.faults = tuple(faults)
        super().__init__(f"{folder.name}: {'; '.join(self.faults)}")


@dataclass(frozen=True)
class Problem:
    slug: str
    folder: Path
    spec: Spec
    spec_source: str
    statement: str
    starters: Mapping[Language, str]
    """A problem takes the languages for which it has a starter."""

    reference_source: str
    version: str
    """A hash of all that affects grading."""

    helpers: Mapping[str, str] = field(default_factory=dict)
    """The source of each module that reference.py imports from the folder."""

    @property
    def languages(self) -> tuple[Language, ...]:
        """The first is the default."""
        return tuple(self.starters)

    @property
    def starter(self) -> str:
        return self.starters[self.languages[0]]

    def signature(self, language: Language) -> str:
        return signature(self.spec, language)

    @property
    def cuda_parameters(self) -> tuple[CudaParameter, ...]:
        return cuda_parameters(self.spec)

    def model_path(self, language: Language) -> Path:
        return self.folder / f"solutions/accepted/model{language.suffix}"

    def editorial(self) -> str:
        """Empty if it has none. Raises `OSError` or `SourceError`."""
        path = self.folder / "editorial.md"
        return decode_text(path.read_bytes()).rstrip() if path.exists() else ""

    def unmet_need(self, device: Device) -> str | None:
        """Why `device` cannot grade this problem. The virtual GPU stands for an H100, and always can."""
        needs = self.spec.needs
        if device.compute_capability is not None and device.compute_capability < needs.compute_capability:
            return (
                f"This problem needs a GPU of compute capability {needs.compute_capability:.1f} or higher, "
                f"and {device.name} has {device.compute_capability:.1f}."
            )
        if (device.compute_capability or 0) > needs.max_compute_capability:
            return (
                f"This problem needs a GPU of compute capability {needs.max_compute_capability:.1f} at most, "
                f"and {device.name} has {device.compute_capability:.1f}."
            )
        if device.memory_mb is not None and device.memory_mb < needs.gpu_memory_mb:
            return (
                f"This problem needs {needs.gpu_memory_mb:,} MB of GPU memory, "
                f"and {device.name} has {device.memory_mb:,} MB."
            )
        return None

    def samples(self) -> list[Sample]:
        return samples_in(self.folder, self.languages)


def load_problem(folder: Path) -> Problem:
    """Read a folder, or raise `ProblemError`. Runs none of its Python. A link keeps its own name."""
    folder = Path(os.path.abspath(folder))  # noqa: PTH100
    check_name(folder.name, folder)

    languages = [language for language, name in _STARTERS.items() if (folder / name).exists()]
    starters = {language: _STARTERS[language] for language in languages or [Language.TRITON]}

    texts, faults = {}, []
    for name in (*_REQUIRED_FILES, *starters.values()):
        try:
            texts[name] = decode_text((folder / name).read_bytes())
        except OSError as error:
            faults.append(f"{name}: {error.strerror}")
        except SourceError as error:
            faults.append(f"{name}: {error}")

    spec = _parse_spec(texts["problem.toml"], faults) if "problem.toml" in texts else None
    if spec is not None and Language.CUDA in starters:
        faults += (f"{starters[Language.CUDA]}: {fault}" for fault in cuda_faults(spec))
    if spec is not None and spec.cuda_parameters:
        text = texts["problem.toml"]
        faults += (placed(fault, text, ["cuda_parameters"]) for fault in listed_parameter_faults(spec))

    helpers = read_helpers(folder, texts.get("reference.py", ""), faults)
    if faults or spec is None:
        raise ProblemError(folder, faults)

    keys = _GRADED_KEYS if is_default_cuda_call(spec) else {**_GRADED_KEYS, "cuda_parameters": True}
    graded = spec.model_dump_json(include=keys, exclude=_PROSE_KEYS, exclude_defaults=True)  # type: ignore[arg-type]
    graded += texts["reference.py"] + (json.dumps(helpers) if helpers else "")
    return Problem(
        slug=folder.name,
        folder=folder.resolve(),
        spec=spec,
        spec_source=texts["problem.toml"],
        statement=texts["statement.md"],
        starters={language: texts[name] for language, name in starters.items()},
        reference_source=texts["reference.py"],
        version=hashlib.sha256(graded.encode()).hexdigest()[:12],
        helpers=helpers,
    )


def check_name(name: str, folder: Path) -> None:
    if not SLUG.fullmatch(name):
        raise ProblemError(
            folder, ["the folder's name may hold only a-z, 0-9 and single hyphens, 100 at most"]
        )


def _parse_spec(text: str, faults: list[str]) -> Spec | None:
    try:
        table = tomllib.loads(text)
        if (fault := excess_fault(table, text)) is None:
            return Spec.model_validate(table)
        faults.append(fault)
    except tomllib.TOMLDecodeError as error:
        faults.append(syntax_fault(error, text))
    except ValidationError as error:
        faults += schema_faults(error, text)
    except RecursionError:
        faults.append(f"problem.toml: {TOO_DEEP}")
    except ValueError:
        # Python refuses to read an integer of thousands of digits.
        faults.append(f"problem.toml: {TOO_LARGE}")
    return None
