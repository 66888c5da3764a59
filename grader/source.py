"""A submission's text, however it was saved."""

import re

import chardet

MAX_SOURCE_BYTES = 256 * 1024

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_MISREAD_MARK = "\ufeff".encode().decode("cp1252")

# Code copied from a web page has no-break spaces, which Python allows only in comments and strings.
# A string's closing quote is optional, so that no text is scanned twice.
_PROSE_OR_NO_BREAK_SPACE = re.compile(
    r"""
      \#[^\n]*
    | (?P<long>\"{3}|'{3}) (?:\\.|(?!(?P=long)).)*+ (?P=long)?
    | (?P<short>["']) (?:\\.|(?!(?P=short))[^\n])*+ (?P=short)?
    | (?P<space>[\u00a0\u202f])
    """,
    re.VERBOSE | re.DOTALL,
)


class SourceError(ValueError):
    """The text cannot be a submission."""


class SourceTooLargeError(SourceError):
    def __init__(self) -> None:
        super().__init__(f"The source is larger than the limit of {MAX_SOURCE_BYTES // 1024} KB.")


def clean_source(text: str) -> str:
    """Return the text with Unix line ends, plain spaces and no byte-order mark, or raise `SourceError`."""
    text = plain_text(text)

    try:
        size = len(text.encode())
    except UnicodeEncodeError:
        raise SourceError("The source is not valid Unicode text.") from None

    if size > MAX_SOURCE_BYTES:
        raise SourceTooLargeError
    if "\0" in text:
        raise SourceError("The source holds a NUL character, so it is not a text file.")
    if not text.strip():
        raise SourceError("The source is empty.")
    return _PROSE_OR_NO_BREAK_SPACE.sub(lambda match: " " if match["space"] else match.group(), text)


def plain_text(text: str) -> str:
    """Drop what editors add: a byte-order mark, carriage returns, the DOS end-of-file mark."""
    text = text.lstrip("\ufeff").removeprefix(_MISREAD_MARK)
    return text.removesuffix("\x1a").replace("\r\n", "\n").replace("\r", "\n")


def decode_text(data: bytes) -> str:
    """Read a file in UTF-8, UTF-16, UTF-32 or Windows-1252, or raise `SourceError`."""
    # The DOS end-of-file mark is no sign of a binary file.
    sample = data.replace(b"\x1a", b" ")
    found = chardet.detect(sample, include_encodings=_ENCODINGS, max_bytes=len(data) + 1, compat_names=False)
    if found["encoding"] is None:
        raise SourceError("The file is not text. Save it as UTF-8.")
    return plain_text(data.decode(found["encoding"], errors="replace"))
