"""What the ways of signing in from another site share: the browser's secret for them, and their arrivals."""

from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Annotated

from fastapi import Depends, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from app.accounts import new_secret
from app.sso import arrivals
from app.sso.arrivals import Arrival
from app.web.identity import set_cookie
from app.web.site import ThisSite

ARRIVAL = "/arrivals/{ticket}"

_COOKIE = "kernelgrade-visit"
_LIFETIME = timedelta(hours=1)


@dataclass(frozen=True)
class _Visit:
    """Its secret outlasts signing in, which someone with an earlier account does halfway."""

    request: Request
    secret: str = field(repr=False)

    def leave_for(self, url: str) -> Response:
        response = RedirectResponse(url, 303)
        set_cookie(self.request, response, _COOKIE, self.secret, _LIFETIME)
        return response


async def _visit(request: Request) -> _Visit:
    known = request.cookies.get(_COOKIE, "")
    return _Visit(request, known if known and known.isascii() and known.isprintable() else new_secret())


Visit = Annotated[_Visit, Depends(_visit)]


def _arrival(site: ThisSite, visit: Visit, ticket: str) -> Arrival:
    with site.database.transaction() as session:
        arrival = arrivals.find(session, ticket, visit.secret)
    if arrival is None:
        raise HTTPException(404, arrivals.SPENT)
    return arrival


ItsArrival = Annotated[Arrival, Depends(_arrival)]


def go_to_arrival(ticket: str, step: str = "") -> Response:
    return RedirectResponse(ARRIVAL.format(ticket=ticket) + step, 303)


async def _turn(site: ThisSite) -> AsyncIterator[None]:
    async with site.outside_turns:
        yield


OutsideTurn = Annotated[None, Depends(_turn, scope="function")]
"""A route that asks another site takes it last, so that one which hangs cannot use up the threads."""
