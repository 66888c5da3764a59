"""A submission's text, however it was saved."""

import codecs
import io
import tokenize

MAX_SOURCE_BYTES = 256 * 1024

# UTF-32 comes first because its little-endian mark starts with UTF-16's.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


class SourceError(ValueError):
    """The text cannot be a submission."""


class SourceTooLargeError(SourceError):
    def __init__(self) -> None:
        super().__init__(f"The source is larger than the limit of {MAX_SOURCE_BYTES // 1024} KB.")


def clean_source(text: str) -> str:
    """Return the text with Unix line ends and no byte-order mark, or raise `SourceError`."""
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
    return text


def plain_text(text: str) -> str:
    """Drop what editors add: a byte-order mark, carriage returns, the DOS end-of-file mark."""
    return text.lstrip("\ufeff").removesuffix("\x1a").replace("\r\n", "\n").replace("\r", "\n")


def decode_text(data: bytes) -> str:
    """Decode a file by its byte-order mark or coding line, else as UTF-8, else as Windows-1252."""
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return plain_text(data.decode(encoding, errors="replace"))

    try:
        encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
        return plain_text(data.decode(encoding))
    except (SyntaxError, UnicodeError, LookupError):
        return plain_text(data.decode("cp1252", errors="replace"))
