"""The LMS's services: its roster (NRPS 2.0), and its gradebook's line items and scores (AGS 2.0)."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.httpx_client import OAuth2Client
from authlib.oauth2.rfc7523 import PrivateKeyJWT
from pydantic import Field, TypeAdapter

from app.courses.errors import CourseError
from app.lti.messages import GRADE_SCOPE, Named
from app.lti.platforms import Platform
from app.sso.fields import Foreign, Identifier, Label, SecureUrl, one_line
from app.sso.providers import http_options
from store.columns import now

ROSTER_SCOPE = "https://purl.imsglobal.org/spec/lti-nrps/scope/contextmembership.readonly"
SCORE_SCOPE = f"{GRADE_SCOPE}score"

_PAGE_SIZE = 100
_MOST_PAGES = 500
_LONGEST_REASON = 300


class ServiceError(CourseError):
    """`is_outage` if other requests would probably fail too."""

    def __init__(self, message: str, *, is_outage: bool = True) -> None:
        super().__init__(one_line(message, _LONGEST_REASON))
        self.is_outage = is_outage


class Listed(Named):
    user_id: Identifier
    roles: tuple[str, ...]
    status: Label = "Active"
    lis_person_sourcedid: Label = ""


class _RosterPage(Foreign):
    members: tuple[Listed, ...]


class LineItem(Foreign):
    id: SecureUrl
    resource_id: Label = Field("", alias="resourceId")


_LINE_ITEMS = TypeAdapter(list[LineItem])


class Services:
    """It asks for an access token when it first needs one."""

    def __init__(self, platform: Platform, scope: str) -> None:
        self._name = platform.name
        self._client = OAuth2Client(
            platform.client_id,
            platform.key,
            token_endpoint_auth_method=PrivateKeyJWT(platform.audience or platform.token_url, expires_in=300),
            scope=scope,
            token_endpoint=platform.token_url,
            grant_type="client_credentials",
            **http_options(),
        )

    def close(self) -> None:
        self._client.close()

    def roster(self, url: str) -> list[Listed]:
        with self._explained():
            pages = self._pages(url, "application/vnd.ims.lti-nrps.v2.membershipcontainer+json")
            return [member for page in pages for member in _RosterPage.model_validate(page).members]

    def line_items(self, url: str) -> list[LineItem]:
        with self._explained():
            pages = self._pages(url, "application/vnd.ims.lis.v2.lineitemcontainer+json")
            return [item for page in pages for item in _LINE_ITEMS.validate_python(page)]

    def send_score(self, line_item_url: str, score: dict[str, Any]) -> None:
        # An LMS refuses a timestamp that is not its newest, which the first attempt's might no longer be.
        stamped = score | {"timestamp": now().isoformat(timespec="milliseconds")}
        with self._explained():
            # Moodle's addresses have a query, which must stay last.
            path, mark, query = line_item_url.partition("?")
            self._client.post(
                f"{path.rstrip('/')}/scores{mark}{query}",
                json=stamped,
                headers={"Content-Type": "application/vnd.ims.lis.v1.score+json"},
            ).raise_for_status()

    def _pages(self, url: str, media_type: str) -> Iterator[object]:
        address = first = httpx2.URL(url).copy_merge_params({"limit": _PAGE_SIZE})
        seen: set[httpx2.URL] = set()
        while address not in seen and len(seen) < _MOST_PAGES:
            seen.add(address)
            response = self._client.get(address, headers={"Accept": media_type}).raise_for_status()
            yield response.json()
            if "next" not in response.links:
                return

            address = address.join(response.links["next"]["url"])
            if (address.scheme, address.netloc) != (first.scheme, first.netloc):
                raise ServiceError(f"{self._name} put its next page on another host, which gets no token.")
        raise ServiceError(f"The pages from {self._name} do not end.")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except httpx2.HTTPStatusError as error:
            answer = error.response
            is_page = "html" in answer.headers.get("content-type", "")
            reason = f"{answer.status_code} {answer.reason_phrase}. {'' if is_page else answer.text}"
            is_outage = answer.is_server_error or answer.status_code == httpx2.codes.TOO_MANY_REQUESTS
            raise ServiceError(f"{self._name} answered {reason}", is_outage=is_outage) from None
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise ServiceError(f"{self._name} could not be reached: {error or 'no answer'}.") from None
        except AuthlibBaseError as error:
            raise ServiceError(f"{self._name} gave no access token. {error}") from None
        except (ValueError, TypeError, KeyError):
            raise ServiceError(f"{self._name} gave an answer that is not what LTI specifies.") from None
