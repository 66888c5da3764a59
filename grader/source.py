"""A submission's text, however it was saved."""

import codecs
import io
import re
import tokenize
from contextlib import suppress

MAX_SOURCE_BYTES = 256 * 1024

# UTF-32 comes first because its little-endian mark starts with UTF-16's.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)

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
    return text.lstrip("\ufeff").removesuffix("\x1a").replace("\r\n", "\n").replace("\r", "\n")


def decode_text(data: bytes) -> str:
    """Decode a file by its byte-order mark or coding line, else as UTF-8, else as Windows-1252."""
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return plain_text(data.decode(encoding, errors="replace"))

    # A comment such as "# Run-length encoding: blocks" looks like a coding line, and names no encoding.
    with suppress(SyntaxError, UnicodeError, LookupError):
        encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
        return plain_text(data.decode(encoding))

    try:
        return plain_text(data.decode())
    except UnicodeError:
        return plain_text(data.decode("cp1252", errors="replace"))
