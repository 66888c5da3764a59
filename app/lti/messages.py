"""What an LMS says in a launch, and the request for it. The names are those of LTI 1.3's claims."""

import secrets
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Literal, Self

from authlib.common.urls import add_params_to_uri
from pydantic import Field, JsonValue, model_validator

from app.lti.platforms import Platform
from app.sso import arrivals
from app.sso.errors import SignInError
from app.sso.fields import Foreign, Identifier, Label, SecureUrl
from app.sso.identities import Person
from app.sso.providers import CLOCK_SKEW_SECONDS, asking, provider
from store.course_tables import CourseRole

CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
DEEP_LINKING_CLAIM = "https://purl.imsglobal.org/spec/lti-dl/claim/"
GRADE_SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/"
ASSIGNMENT_PARAMETER = "kernelgrade_assignment"

_MEMBERSHIP = "http://purl.imsglobal.org/vocab/lis/v2/membership"


def course_role(roles: Iterable[str]) -> CourseRole | None:
    """Only roles in the course count, and not those in the institution. Moodle leaves out their prefix."""
    held = {role.removeprefix(_MEMBERSHIP).lstrip("#/").lower() for role in roles}

    # An assistant is also sent as an instructor.
    if any(role.startswith(("instructor#teachingassistant", "instructor#grader")) for role in held):
        return CourseRole.ASSISTANT

    principal = {role.partition("#")[0] for role in held}
    if "instructor" in principal:
        return CourseRole.INSTRUCTOR
    return CourseRole.LEARNER if "learner" in principal else None


class Named(Foreign):
    """What a launch and a roster both say of a person, if the LMS is set to share it."""

    name: Label = ""
    given_name: Label = ""
    family_name: Label = ""
    email: Label = ""

    def person_at(self, platform: Platform, subject: str, student_id: str) -> Person:
        return Person(
            issuer=platform.issuer,
            subject=subject,
            provider=platform.name,
            logins=(self.email,) if self.email else (),
            full_name=self.name or f"{self.given_name} {self.family_name}".strip(),
            # A variable that the LMS has no value for comes as its own name.
            student_id="" if student_id.startswith("$") else student_id,
        )


class _Context(Foreign):
    id: Identifier
    title: Label = ""
    label: Label = ""


class _ResourceLink(Foreign):
    id: Label = ""


class _Records(Foreign):
    person_sourcedid: Label = ""


class _Custom(Foreign):
    assignment: Label = Field("", alias=ASSIGNMENT_PARAMETER)


class _GradeService(Foreign):
    scope: tuple[str, ...] = ()
    lineitems: SecureUrl | Literal[""] | None = None
    lineitem: SecureUrl | Literal[""] | None = None

    @property
    def listing_scope(self) -> str | None:
        scopes = (f"{GRADE_SCOPE}lineitem.readonly", f"{GRADE_SCOPE}lineitem")
        return next((scope for scope in scopes if scope in self.scope), None)


class _RosterService(Foreign):
    context_memberships_url: SecureUrl | None = None


class DeepLinking(Foreign):
    deep_link_return_url: SecureUrl
    accept_types: tuple[str, ...]
    accept_lineitem: bool = True
    data: JsonValue = None


class Launch(Named):
    platform_id: int
    sub: Identifier
    nonce: Identifier
    exp: float = Field(lt=2**35)
    version: Literal["1.3.0"] = Field(alias=f"{CLAIM}version")
    kind: Literal["LtiResourceLinkRequest", "LtiDeepLinkingRequest"] = Field(alias=f"{CLAIM}message_type")
    deployment_id: Identifier = Field(alias=f"{CLAIM}deployment_id")
    roles: tuple[Label, ...] = Field(alias=f"{CLAIM}roles")
    context: _Context = Field(alias=f"{CLAIM}context")
    resource_link: _ResourceLink | None = Field(None, alias=f"{CLAIM}resource_link")
    records: _Records | None = Field(None, alias=f"{CLAIM}lis")
    custom: _Custom | None = Field(None, alias=f"{CLAIM}custom")
    grades: _GradeService | None = Field(None, alias="https://purl.imsglobal.org/spec/lti-ags/claim/endpoint")
    roster: _RosterService | None = Field(
        None, alias="https://purl.imsglobal.org/spec/lti-nrps/claim/namesroleservice"
    )
    deep_linking: DeepLinking | None = Field(None, alias=f"{DEEP_LINKING_CLAIM}deep_linking_settings")

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not (self.deep_linking if self.asks_for_a_link else self.resource_link and self.resource_link.id):
            raise ValueError(f"an {self.kind} lacks its own claim")
        return self

    @property
    def asks_for_a_link(self) -> bool:
        return self.kind == "LtiDeepLinkingRequest"

    @property
    def role(self) -> CourseRole | None:
        return course_role(self.roles)

    @property
    def title(self) -> str:
        return self.context.title or self.context.label or "Untitled course"

    @property
    def assignment_key(self) -> str:
        return self.custom.assignment if self.custom else ""

    @property
    def valid_until(self) -> datetime:
        return datetime.fromtimestamp(self.exp + CLOCK_SKEW_SECONDS + 1, UTC)

    def person(self, platform: Platform) -> Person:
        return self.person_at(platform, self.sub, self.records.person_sourcedid if self.records else "")


def named_in(login: Mapping[str, str], registered: Iterable[Platform]) -> Platform:
    """The LMS that wants to start a launch. Anyone can send this request, so it proves nothing."""
    found = [
        platform
        for platform in registered
        if login.get("iss") == platform.issuer and login.get("client_id") in (None, platform.client_id)
    ]
    if len(found) != 1 or not login.get("login_hint"):
        raise SignInError("This request does not name a registered LMS and a user. An admin registers one.")
    return found[0]


def request_for_launch(platform: Platform, login: Mapping[str, str], launch_url: str, browser: str) -> str:
    """The LMS's address, to send the browser to."""
    state = f"{platform.id}.{secrets.token_hex(16)}"
    parameters = {
        "scope": "openid",
        "response_type": "id_token",
        "response_mode": "form_post",
        "prompt": "none",
        "client_id": platform.client_id,
        "redirect_uri": launch_url,
        "state": state,
        "nonce": arrivals.nonce(browser, state),
        **{hint: login[hint] for hint in ("login_hint", "lti_message_hint") if hint in login},
    }
    return add_params_to_uri(platform.login_url, parameters)


def asked_with(state: str, registered: Iterable[Platform]) -> Platform:
    for platform in registered:
        if state.startswith(f"{platform.id}."):
            return platform
    raise SignInError("This is no launch that was asked of a registered LMS. Open the link there again.")


def verified(platform: Platform, id_token: str) -> Launch:
    """Checks the signature, the times, and whom it is from and for. `app.sso.arrivals` checks the nonce."""
    client = provider(client_id=platform.client_id, issuer=platform.issuer, jwks_uri=platform.keys_url)
    with asking(platform.name):
        claims = client.parse_id_token({"id_token": id_token}, None, leeway=CLOCK_SKEW_SECONDS)
        launch = Launch.model_validate({**(claims or {}), "platform_id": platform.id})

    if not platform.has_deployment(launch.deployment_id):
        raise SignInError(f"The deployment {launch.deployment_id} is not registered. An admin can add it.")
    return launch
