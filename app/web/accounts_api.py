"""The REST API of accounts: one's own, and for admins, the others."""

from typing import Annotated

from fastapi import APIRouter, Body, Query, Response
from pydantic import Field

from app.courses import leaving
from app.web import personal_data
from app.web.courses.downloads import ZIP, zip_file
from app.web.identity import Admin, AnotherUser, Caller
from app.web.schemas import refusals
from app.web.site import ThisSite
from grader.frozen import Frozen
from store import users
from store.users import User

_USER = "/api/v1/admin/users/{user_id}"

Name = Annotated[str, Query(max_length=200)]

router = APIRouter(tags=["accounts"], responses=refusals(400, 401, 403, 404, 413, 422))


class Account(Frozen):
    user: User
    anonymous: bool = Field(description="Leaderboards show the times without the name.")


@router.get("/api/v1/account")
def get_account(site: ThisSite, caller: Caller) -> Account:
    with site.database.transaction() as session:
        return Account(user=caller, anonymous=users.is_anonymous(session, caller))


@router.patch("/api/v1/account")
def change_account(site: ThisSite, caller: Caller, anonymous: Annotated[bool, Body(embed=True)]) -> Account:
    with site.database.transaction() as session:
        users.set_anonymous(session, caller, anonymous)
    return Account(user=caller, anonymous=anonymous)


@router.get("/api/v1/account/export.zip", response_class=Response, responses={200: {"content": ZIP}})
def export_account(site: ThisSite, caller: Caller) -> Response:
    """Your account, courses, grades, drafts and submissions."""
    return zip_file(personal_data.files(site.database, caller), "kernelgrade", caller.name)


@router.get("/api/v1/admin/users")
def list_users(
    site: ThisSite,
    _admin: Admin,
    search: Name = "",
    after: Name = "",
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> list[User]:
    """By name, from the first that follows the name `after`. Case and accents do not matter."""
    with site.database.transaction() as session:
        return users.search(session, search, limit, after)


@router.get(_USER + "/export.zip", response_class=Response, responses={200: {"content": ZIP}})
def export_user(site: ThisSite, user: AnotherUser) -> Response:
    """For one who cannot sign in to ask for it."""
    return export_account(site, user)


@router.put(_USER + "/suspension", status_code=204)
def suspend_user(site: ThisSite, user: AnotherUser) -> None:
    """Cancels their unfinished submissions, ends their sign-ins, and refuses their password and tokens."""
    site.accounts.suspend(user)


@router.delete(_USER + "/suspension", status_code=204)
def reinstate_user(site: ThisSite, user: AnotherUser) -> None:
    site.accounts.reinstate(user)


@router.delete(_USER, status_code=204)
def remove_user(site: ThisSite, user: AnotherUser) -> None:
    """With their submissions, drafts and grades. This cannot be undone."""
    leaving.remove_account(site.database, user)
