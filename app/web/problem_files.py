"""The files of a problem folder that a learner may see, besides its statement and starter.

figure.js runs in the page with the visitor's rights. It is trusted as reference.py is, which runs in the
judge: only the operator, admins and instructors whom they trust can add a problem.
"""

import itertools
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import structlog

from grader.languages import Language
from grader.problems import Problem
from grader.source import SourceError, decode_text

FIGURE_TYPES = {"figure.svg": "image/svg+xml", "figure.js": "text/javascript", "figure.css": "text/css"}

log = structlog.get_logger()


@dataclass(frozen=True)
class Figure:
    title: str
    description: str
    has_script: bool
    has_style: bool


def figure_file(problem: Problem, name: str) -> Path | None:
    """None for any other name, since the folder also holds the reference and the solutions."""
    path = problem.folder / name
    return path if name in FIGURE_TYPES and path.is_file() else None


def figure(problem: Problem) -> Figure | None:
    picture = figure_file(problem, "figure.svg")
    if picture is None:
        return None

    try:
        svg = ElementTree.parse(picture)
    except (ElementTree.ParseError, OSError) as error:
        log.warning("left out a broken figure", problem=problem.slug, error=str(error))
        return None

    return Figure(
        title=" ".join(svg.findtext("{*}title", problem.spec.title).split()),
        description=" ".join(svg.findtext("{*}desc", "").split()),
        has_script=figure_file(problem, "figure.js") is not None,
        has_style=figure_file(problem, "figure.css") is not None,
    )


def shown_solutions(problem: Problem) -> dict[tuple[str, Language], str]:
    """Empty if the problem has none, or keeps them to itself."""
    if not problem.spec.show_solution:
        return {}

    solutions, kinds = {}, ("model", "tuned") if problem.spec.show_tuned else ("model",)
    for kind, language in itertools.product(kinds, problem.languages):
        # `kernelgrade problem verify` reports a model that is missing or is not text.
        with suppress(OSError, SourceError):
            solutions[kind, language] = decode_text(problem.model_path(language).with_stem(kind).read_bytes())
    return solutions


def editorial(problem: Problem) -> str:
    """Markdown. Empty if the problem has none, or keeps its solutions to itself."""
    # `kernelgrade problem verify` reports one that cannot be read.
    with suppress(OSError, SourceError):
        return problem.editorial() if problem.spec.show_solution else ""
    return ""
