"""Deep linking: the links that an instructor can put into the LMS's course, each signed and ready to send."""

import secrets
import time
from typing import Any

from joserfc import jwt
from sqlalchemy.orm import Session

from app.courses import assignments, courses
from app.courses.assignments import Assignment
from app.lti import connections
from app.lti.messages import ASSIGNMENT_PARAMETER, CLAIM, DEEP_LINKING_CLAIM, DeepLinking, Launch
from app.lti.platforms import Platform
from app.sso import identities
from app.sso.errors import SignInError
from grader.frozen import Frozen
from store.course_tables import CourseRole

_LIFETIME_SECONDS = 900


class Choice(Frozen):
    assignment: Assignment | None
    """None for the course's own page."""

    token: str


class Offer(Frozen):
    return_url: str
    course_name: str | None
    """None while the LMS's course is connected to none here."""

    choices: tuple[Choice, ...]
    cancelling_token: str


def offer(session: Session, platform: Platform, launch: Launch, launch_url: str) -> Offer:
    settings = launch.deep_linking
    if launch.role not in (CourseRole.INSTRUCTOR, CourseRole.ASSISTANT):
        raise SignInError("Only the course's instructors and assistants can add a link.")
    if (user := identities.owner(session, launch.person(platform))) and user.is_suspended:
        raise SignInError("Your account here is suspended. Ask an admin of this site.")
    if settings is None or "ltiResourceLink" not in settings.accept_types:
        raise SignInError("This place in the LMS takes no link to a tool. Add it as an assignment instead.")

    def signed(*items: dict[str, Any]) -> str:
        return _response(platform, launch, settings, list(items))

    link = {"type": "ltiResourceLink", "url": launch_url, "window": {"targetName": "_blank"}}
    choices = []
    course_id = connections.course_of(session, launch)
    course = None if course_id is None else courses.whole(session, course_id)
    if course:
        connections.learn_from(session, course.id, launch)
        connections.hurry(session, course.id)
        keys = {found: key for key, found in connections.assignments_by_key(session, course.id).items()}
        choices = [
            Choice(assignment=each, token=signed(link | _leading_to(each, keys[each.id], settings)))
            for each in assignments.of_course(session, course)
        ]

    return Offer(
        return_url=settings.deep_link_return_url,
        course_name=course.name if course else None,
        choices=(*choices, Choice(assignment=None, token=signed(link | {"title": "kernelgrade"}))),
        cancelling_token=signed(),
    )


def _leading_to(assignment: Assignment, key: str, settings: DeepLinking) -> dict[str, Any]:
    item: dict[str, Any] = {
        "title": assignment.title,
        "custom": {ASSIGNMENT_PARAMETER: key},
        "submission": {"endDateTime": assignment.due_at.isoformat()},
    }
    if assignment.points and settings.accept_lineitem:
        item["lineItem"] = {"label": assignment.title, "scoreMaximum": assignment.points, "resourceId": key}
    return item


def _response(platform: Platform, launch: Launch, settings: DeepLinking, items: list[dict[str, Any]]) -> str:
    moment = int(time.time())
    claims: dict[str, Any] = {
        "iss": platform.client_id,
        "aud": platform.issuer,
        "iat": moment,
        "exp": moment + _LIFETIME_SECONDS,
        "nonce": secrets.token_hex(16),
        f"{CLAIM}message_type": "LtiDeepLinkingResponse",
        f"{CLAIM}version": launch.version,
        f"{CLAIM}deployment_id": launch.deployment_id,
        f"{DEEP_LINKING_CLAIM}content_items": items,
    }
    if settings.data is not None:
        claims[f"{DEEP_LINKING_CLAIM}data"] = settings.data
    return jwt.encode({"alg": "RS256", "kid": platform.key.kid}, claims, platform.key)
