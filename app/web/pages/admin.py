"""What admins do: open and close registration, set roles and reset passwords."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, Form, HTTPException, Path, Request, Response
from fastapi.responses import RedirectResponse

from app.web.identity import Admin
from app.web.rendering import render
from app.web.site import Site, ThisSite
from store import options, users
from store.models import Role
from store.users import User

_LISTED = 100

router = APIRouter()


def _another_user(site: ThisSite, admin: Admin, user_id: Annotated[int, Path(ge=1, lt=2**31)]) -> User:
    """Admins cannot act on themselves here, so the last one cannot lock everyone out."""
    with site.database.transaction() as session:
        user = users.get(session, user_id)

    if user is None:
        raise HTTPException(404, "There is no such user.")
    if user.id == admin.id:
        raise HTTPException(403, "Only another admin can change your role or reset your password.")
    return user


AnotherUser = Annotated[User, Depends(_another_user)]


@dataclass
class _Place:
    """Where in the list of users the admin is."""

    search: str = ""
    after: str = ""

    def __post_init__(self) -> None:
        self.search = "".join(filter(str.isprintable, self.search)).strip()
        self.after = "".join(filter(str.isprintable, self.after))


Place = Annotated[_Place, Depends()]


@router.get("/admin")
def admin_page(request: Request, site: ThisSite, _admin: Admin, place: Place) -> Response:
    return _page(request, site, place)


@router.post("/admin/registration")
def set_registration(site: ThisSite, _admin: Admin, is_open: Annotated[bool, Form()]) -> Response:
    with site.database.transaction() as session:
        options.set_registration_open(session, is_open)
    return RedirectResponse("/admin", 303)


@router.post("/admin/users/{user_id}/role")
def set_role(
    request: Request, site: ThisSite, user: AnotherUser, place: Place, role: Annotated[Role, Form()]
) -> Response:
    with site.database.transaction() as session:
        users.set_role(session, user, role)
    return _page(request, site, place, changed_user=user, new_role=role)


@router.post("/admin/users/{user_id}/password")
def reset_password(request: Request, site: ThisSite, user: AnotherUser, place: Place) -> Response:
    return _page(request, site, place, changed_user=user, new_password=site.accounts.reset_password(user))


def _page(request: Request, site: Site, place: _Place, **news: object) -> Response:
    with site.database.transaction() as session:
        found = users.search(session, place.search, _LISTED + 1, place.after)

    return render(
        request,
        "accounts/admin.html",
        people=found[:_LISTED],
        has_more=len(found) > _LISTED,
        search=place.search,
        after=place.after,
        roles=list(Role),
        **news,
    )
