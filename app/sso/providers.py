"""Authlib's client of an OpenID provider, which an LMS is too, and the reasons for which it fails."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import Any

import httpx2
import structlog
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client import BaseApp, FrameworkIntegration, OAuth2Mixin, OpenIDMixin
from authlib.integrations.httpx_client import OAuth2Client
from joserfc.errors import JoseError
from pydantic import ValidationError

from app.sso.errors import SignInError
from app.sso.fields import one_line

CLOCK_SKEW_SECONDS = 60

_PATIENCE_SECONDS = 10
_REMEMBERED_SECONDS = 600
"""So a key that a provider has withdrawn is soon refused. A new one is fetched when it is first used."""

log = structlog.get_logger()


class Provider(OAuth2Mixin[httpx2.Response], OpenIDMixin, BaseApp[httpx2.Response]):
    client_cls = OAuth2Client


@cache
def http_options() -> dict[str, Any]:
    """Reading the trusted certificates for each request would take longer than the request."""
    return {"verify": httpx2.create_ssl_context(), "timeout": _PATIENCE_SECONDS}


def provider(**registration: str | None) -> Provider:
    return _provider(int(time.monotonic() / _REMEMBERED_SECONDS), **registration)


@lru_cache(maxsize=32)
def _provider(_period: int, **registration: str | None) -> Provider:
    options = {**http_options(), "code_challenge_method": "S256"}
    return Provider(FrameworkIntegration("kernelgrade"), client_kwargs=options, **registration)  # type: ignore[arg-type]


@contextmanager
def asking(name: str) -> Iterator[None]:
    """Whatever goes wrong with the provider or its answer becomes a `SignInError`."""
    try:
        yield
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        log.warning("could not reach a provider of sign-ins", provider=name, error=repr(error))
        raise SignInError(f"Signing in with {name} is not possible now. Try again later.", 502) from None
    except (AuthlibBaseError, JoseError, ValueError, TypeError, KeyError, RuntimeError) as error:
        log.warning("refused a provider's answer", provider=name, error=_reason(error))
        raise SignInError(f"The answer from {name} was refused ({_reason(error)}). Start again.") from None


def _reason(error: Exception) -> str:
    if isinstance(error, ValidationError):
        fault = error.errors()[0]
        return one_line(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}", 200)
    return one_line(error, 200).removesuffix(":")
