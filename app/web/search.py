"""Finding problems by their words, in British or American spelling."""

import re
import unicodedata
from functools import lru_cache

from grader.problems import Problem

_SPELLINGS = {
    "iz": "is",
    "yz": "ys",
    "gray": "grey",
    "colour": "color",
    "bour": "bor",
    "viour": "vior",
    "centre": "center",
}
_SPELLING = re.compile("|".join(_SPELLINGS))
_LATEX_COMMAND = re.compile(r"\\[A-Za-z]+")


def terms_of(query: str) -> set[str]:
    """A word with hyphens, such as "top-k", stays one term."""
    return {_plain(word) for word in query.split()} - {""}


def relevance(problem: Problem, terms: set[str]) -> int:
    """0 unless it has every term. A title counts most, and a statement least."""
    spec = problem.spec
    name, about, statement = _texts(
        f"{problem.slug} {spec.title}", " ".join([spec.summary, *spec.tags]), problem.statement
    )

    total = 1
    for term in terms:
        # In a long text only the start of a word counts, or "rope" would find every "property".
        weight = 9 if term in name else 3 if term in about else 1 if f" {term}" in statement else 0
        if not weight:
            return 0
        total += weight
    return total


@lru_cache(maxsize=1024)
def _texts(name: str, about: str, statement: str) -> tuple[str, str, str]:
    return _plain(name), _plain(about), " " + _plain(_LATEX_COMMAND.sub(" ", statement))


def _plain(text: str) -> str:
    """Words without case, accents or punctuation, in one spelling."""
    letters = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text).casefold())
    words = " ".join(re.findall(r"[^\W_]+", letters))
    return _SPELLING.sub(lambda match: _SPELLINGS[match[0]], words)
