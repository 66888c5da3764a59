"""The kinds of value that an instructor enters."""

from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints


def _one_line(text: str) -> str:
    if any(character < " " or "\x7f" <= character <= "\x9f" for character in text):
        raise ValueError("it must be one line of text")
    return text


def _plain_lines(text: str) -> str:
    """Browsers end lines in CR LF."""
    text = text.replace("\r\n", "\n")
    if any(character < " " and character not in "\n\t" for character in text):
        raise ValueError("it must be plain text")
    return text


Title = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=120), AfterValidator(_one_line)
]
OneLine = Annotated[str, StringConstraints(strip_whitespace=True), AfterValidator(_one_line)]
Revision = Annotated[
    int | None,
    Field(description="The one that was read. A change is refused if there has been another since."),
]
Comment = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=5000), AfterValidator(_plain_lines)
]
Points = Annotated[float, Field(ge=0, le=10_000, allow_inf_nan=False)]
Percent = Annotated[float, Field(ge=0, le=100, allow_inf_nan=False)]
