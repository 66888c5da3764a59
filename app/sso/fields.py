"""The kinds of value that a provider sends, or that describe one."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, StringConstraints

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_LONGEST_LABEL = 120


class Foreign(BaseModel):
    """A value from another system, which may send more than is read here."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)


def _printable(text: str) -> str:
    if not text.isprintable():
        raise ValueError("it must be one line of text")
    return text


def _secure(url: str) -> str:
    try:
        parts = urlsplit(url)
        is_whole = bool(parts.hostname) and parts.port != 0 and url.isascii() and " " not in url
    except ValueError:
        is_whole = False

    if not is_whole or parts.scheme not in (("https", "http") if parts.hostname in _LOOPBACK else ("https",)):
        raise ValueError("it must be an address that starts with https://")
    return url


def one_line(text: object, length: int = _LONGEST_LABEL) -> str:
    """Fit to store and to show."""
    words = str("" if text is None else text)[: 10 * length].split()
    return "".join(filter(str.isprintable, " ".join(words)))[:length]


Identifier = Annotated[str, StringConstraints(min_length=1, max_length=255), AfterValidator(_printable)]
Line = Annotated[str, StringConstraints(max_length=2000), AfterValidator(_printable)]
SecureUrl = Annotated[Line, AfterValidator(_secure)]
Label = Annotated[str, BeforeValidator(lambda text: one_line(text))]
"""Only ever shown, so an odd one is tidied and not refused."""
