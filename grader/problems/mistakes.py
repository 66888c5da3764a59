"""What a wrong sample says of itself. Only an opening comment that begins "Mistake:" reaches learners."""

import re
from dataclasses import dataclass

_OPENING = re.compile(
    r"""\s*(?:
        r?(?P<quotes>\"{3}|'{3}) \s* Mistake: (?P<docstring>.*?) (?P=quotes)
      | /\*+ \s* Mistake: (?P<block>.*?) \*/
      | (?P<mark>//|\#) [ \t]* Mistake: (?P<lines>[^\n]* (?:\n(?P=mark)[^\n]*)*)
    )""",
    re.VERBOSE | re.DOTALL,
)
_COMMENT_MARKS = re.compile(r"^[ \t]*(//|#|\*(?= |$))", re.MULTILINE)
_HINT = re.compile(r"\s*\bSee hint (\d{1,4})\.?$", re.IGNORECASE)


@dataclass(frozen=True)
class Mistake:
    description: str
    hint: int | None
    """From 1."""


def mistake_in(source: str) -> Mistake | None:
    """Only the comment's first paragraph counts, so the author's notes may follow."""
    if (match := _OPENING.match(source)) is None:
        return None

    return mistake_from(match["docstring"] or _COMMENT_MARKS.sub("", match["block"] or match["lines"] or ""))


def mistake_from(text: str) -> Mistake | None:
    paragraph = " ".join(re.split(r"\n\s*\n", text.strip())[0].split())
    hint = _HINT.search(paragraph)
    description = _HINT.sub("", paragraph).rstrip(".")
    return Mistake(f"{description}.", int(hint[1]) if hint else None) if description else None
