"""What admins do: open and close registration, set roles and reset passwords."""

from dataclasses import dataclass
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Form, Query, Request, Response
from fastapi.responses import RedirectResponse

from app.accounts import RANDOM_PASSWORD_LENGTH
from app.web.form_secrets import EarlierSecrets, NewSecrets, Secrets
from app.web.identity import WITH_PASSWORDS, Admin, AnotherUser
from app.web.rendering import render
from app.web.site import Site, ThisSite
from app.web.stale_forms import Seen
from store import options, users
from store.models import Role

_LISTED = 100

UserId = Annotated[int | None, Query(ge=1, lt=2**31)]

router = APIRouter()


@dataclass
class _Place:
    """Where in the list of users the admin is."""

    search: str = ""
    after: str = ""

    def __post_init__(self) -> None:
        self.search = "".join(filter(str.isprintable, self.search)).strip()
        self.after = "".join(filter(str.isprintable, self.after))

    def go_back(self, **news: object) -> Response:
        return RedirectResponse(f"/admin?{urlencode(vars(self) | news)}", 303)


Place = Annotated[_Place, Depends()]


@router.get("/admin")
def admin_page(
    request: Request,
    site: ThisSite,
    _admin: Admin,
    place: Place,
    secrets: EarlierSecrets,
    role_set: UserId = None,
    password_reset: UserId = None,
    removed: bool = False,
) -> Response:
    with site.database.transaction() as session:
        user = users.get(session, user_id) if (user_id := role_set or password_reset) else None

    if user is None:
        return _page(request, site, place, removed=removed)
    if role_set:
        return _page(request, site, place, with_new_role=user)

    password = _password(secrets) if secrets else None
    works = password and site.accounts.has_password(user, password)
    return _page(request, site, place, with_new_password=user, new_password=password if works else None)


@router.post("/admin/registration")
def set_registration(site: ThisSite, _admin: Admin, is_open: Annotated[bool, Form()]) -> Response:
    with site.database.transaction() as session:
        options.set_registration_open(session, is_open)
    return RedirectResponse("/admin", 303)


@router.post("/admin/users/{user_id}/role")
def set_role(
    request: Request,
    site: ThisSite,
    user: AnotherUser,
    place: Place,
    seen: Seen,
    role: Annotated[Role, Form()],
) -> Response:
    if role != user.role and seen.differs_from(user.role):
        conflict = f"{user.name} has become {user.role} since you opened the page, so the role was not set."
        return _page(request, site, place, 409, conflict=conflict)

    with site.database.transaction() as session:
        users.set_role(session, user, role)
    return place.go_back(role_set=user.id)


@router.post("/admin/users/{user_id}/password", dependencies=WITH_PASSWORDS)
def reset_password(
    request: Request, site: ThisSite, user: AnotherUser, place: Place, seen: Seen, secrets: NewSecrets
) -> Response:
    with site.database.transaction() as session:
        password_hash = users.password_hash(session, user)

    if seen.differs_from(password_hash):
        conflict = f"The password of {user.name} has changed since you opened the page, so it was not reset."
        return _page(request, site, place, 409, conflict=conflict)

    site.accounts.reset_password(user, _password(secrets))
    return place.go_back(password_reset=user.id, receipt=secrets.receipt_id)


def _password(secrets: Secrets) -> str:
    return secrets.make("password")[:RANDOM_PASSWORD_LENGTH]


def _page(request: Request, site: Site, place: _Place, status: int = 200, **news: object) -> Response:
    with site.database.transaction() as session:
        found = users.search(session, place.search, _LISTED + 1, place.after)
        password_hashes = users.password_hashes(session, found)

    return render(
        request,
        "accounts/admin.html",
        status,
        people=found[:_LISTED],
        password_hashes=password_hashes,
        has_more=len(found) > _LISTED,
        search=place.search,
        after=place.after,
        roles=list(Role),
        **news,
    )
