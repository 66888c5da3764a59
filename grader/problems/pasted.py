"""Arrays and numbers as people paste them: JSON, Python, or what torch and NumPy print.

The text comes from anyone with an account, so it is read token by token, within limits, and never run.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from pydantic import JsonValue

MAX_CHARACTERS = 256 * 1024
MAX_ELEMENTS = 4096
MAX_DEPTH = 16

# Enough for the largest array, even with several pairs of brackets around each element.
_MAX_TOKENS = 16 * MAX_ELEMENTS
_MAX_NUMBER_LENGTH = 64

_TYPOGRAPHY = str.maketrans(
    {"−": "-", "–": "-", "“": '"', "”": '"', "‘": "'", "’": "'", "…": "...", "\ufeff": " ", "\u200b": " "}
)
_ASSIGNMENT = re.compile(r"\s*(?:>>>\s*)?(?:Out\[\d+\]:|[A-Za-z_]\w*\s*=)")
_TOKEN = re.compile(
    r"""
      (?P<blank> \s+ | \#[^\r\n]* )
    | (?P<word> [\w.+-]+ | "[^"\n]*" | '[^'\n]*' )
    | (?P<mark> . )
    """,
    re.VERBOSE,
)
_INTEGER = re.compile(r"[+-]?(0|[1-9][0-9]*)")
_FLOAT = re.compile(r"[+-]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)(e[+-]?[0-9]+)?|[+-]?(inf|infinity|nan)")
_WRAPPER = re.compile(r"((torch|np|numpy)\.)?(tensor|as_tensor|array|asarray|float[0-9]+|u?int[0-9]+)")
_BOOLEANS = {"true": True, "false": False}
_END = ""


class PasteError(ValueError):
    """The message continues a sentence that starts with the argument's name."""


@dataclass(frozen=True)
class _Token:
    text: str
    offset: int


def read_value(text: str) -> JsonValue:
    """Return a number, a boolean or nested lists of them, or raise `PasteError`."""
    return _Reader(_without_assignment(text)).read()


def read_word(text: str) -> str:
    """Return a string that may be in quotes, or raise `PasteError`."""
    return _without_assignment(text).strip().rstrip(",;").strip("\"'")


def _without_assignment(text: str) -> str:
    if len(text) > MAX_CHARACTERS:
        raise PasteError(f"is longer than the limit of {MAX_CHARACTERS:,} characters.")

    text = text.translate(_TYPOGRAPHY)
    if assignment := _ASSIGNMENT.match(text):
        # Blanks take its place, so that a message counts lines and columns as the author does.
        return re.sub(r"\S", " ", assignment.group()) + text[assignment.end() :]
    return text


def _tokens(text: str) -> Iterator[_Token]:
    for count, match in enumerate(match for match in _TOKEN.finditer(text) if match.lastgroup != "blank"):
        if count == _MAX_TOKENS:
            raise PasteError(f"has more than the limit of {_MAX_TOKENS:,} numbers, brackets and commas.")
        yield _Token(match.group(), match.start())


class _Reader:
    def __init__(self, text: str) -> None:
        self._text = text.rstrip().removesuffix(";")
        self._tokens = _tokens(self._text)
        self._end = _Token(_END, len(self._text))
        self._next = next(self._tokens, self._end)
        self._elements = 0

    def read(self) -> JsonValue:
        """Several values with no brackets around them are a list."""
        items, _ = self._items(_END, depth=0)
        if not items:
            raise PasteError("is empty.")
        return items[0] if len(items) == 1 else items

    def _items(self, closer: str, depth: int) -> tuple[list[JsonValue], bool]:
        """Read up to `closer`. Also return whether there were commas, which NumPy leaves out."""
        items: list[JsonValue] = []
        has_commas = False
        while self._next.text != closer:
            items.append(self._value(depth))

            comma_follows = self._next.text == ","
            if len(items) == 1:
                has_commas = comma_follows
            elif comma_follows != has_commas and self._next.text not in ("]", ")", _END):
                # In [1,5 2,5] the commas could be decimal marks.
                raise self._error("mixes commas and spaces between its elements", self._next)
            if comma_follows:
                self._take()

        self._take()
        return items, has_commas

    def _value(self, depth: int) -> JsonValue:
        if depth > MAX_DEPTH:
            raise PasteError(f"is nested more than {MAX_DEPTH} brackets deep.")

        token = self._take()
        if token.text == "[":
            return self._items("]", depth + 1)[0]
        if token.text == "(":
            items, has_commas = self._items(")", depth + 1)
            return items[0] if len(items) == 1 and not has_commas else items
        if self._next.text == "(" and _WRAPPER.fullmatch(token.text.lower()):
            return self._wrapped(depth + 1)
        return self._element(token)

    def _wrapped(self, depth: int) -> JsonValue:
        """The data of `tensor(data, device=...)`. The problem chooses the device and the dtype."""
        self._take()
        data = self._value(depth)

        if self._next.text == ",":
            self._take()
            if self._next.text != ")" and not self._next.text[:1].isalpha():
                raise self._error("needs one more pair of square brackets around its data", self._next)
        elif self._next.text != ")":
            raise self._unexpected(self._next)

        unclosed = 1
        while unclosed:
            token = self._take()
            if token.text == _END:
                raise self._unexpected(token)
            unclosed += {"(": 1, ")": -1}.get(token.text, 0)
        return data

    def _element(self, token: _Token) -> JsonValue:
        self._elements += 1
        if self._elements > MAX_ELEMENTS:
            raise PasteError(f"has more than the limit of {MAX_ELEMENTS:,} elements.")

        word = token.text.lower()
        if word in _BOOLEANS:
            return _BOOLEANS[word]
        if len(word) <= _MAX_NUMBER_LENGTH and _FLOAT.fullmatch(word):
            # An integer has no negative zero.
            return int(word) if _INTEGER.fullmatch(word) and word != "-0" else float(word)
        raise self._unexpected(token)

    def _take(self) -> _Token:
        token, self._next = self._next, next(self._tokens, self._end)
        return token

    def _unexpected(self, token: _Token) -> PasteError:
        if token.text == _END:
            return PasteError("ends before all its brackets are closed.")
        if token.text == "...":
            return PasteError('has elements left out with "...". Paste all of them: print(x.tolist()) does.')
        if token.text in ("]", ")"):
            return self._error(f"has an unmatched {token.text!r}", token)
        return self._error(f"has {token.text[:30]!r} where a number or a bracket should be", token)

    def _error(self, complaint: str, token: _Token) -> PasteError:
        line = self._text.count("\n", 0, token.offset) + 1
        column = token.offset - self._text.rfind("\n", 0, token.offset)
        return PasteError(f"{complaint}, at line {line}, column {column}.")
