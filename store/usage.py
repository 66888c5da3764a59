"""How much of the workers' time each user has used, in Runs and Submits together.

Used time fades, and all that is stored is when a user's will have faded to nothing: their next turn is due
then. Whoever has used more is due later, so the queue is sorted by a plain column that nothing has to age.

A little fades in proportion, a second in about 30. A lot fades exponentially, so that a user who has had an
idle worker all night is not shut out for the day.
"""

import math
from datetime import timedelta

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from store.clock import shared_now
from store.models import TurnRow, UserRow
from store.upsert import upsert

_FADING = timedelta(minutes=10)
_A_LITTLE = timedelta(seconds=20)


def charge(session: Session, user_id: int, used: timedelta) -> None:
    """Nothing is charged if the account has been removed while its job ran."""
    if (
        session.scalar(select(UserRow.id).filter_by(id=user_id).with_for_update(read=True, key_share=True))
        is None
    ):
        return

    moment = shared_now(session)
    # This locks the row, so that two workers' charges add up.
    upsert(session, TurnRow, {"user_id": user_id}, {"due_at": moment}, only_if=TurnRow.due_at < moment)
    owed = _time_that_fades_in(session.get_one(TurnRow, user_id).due_at - moment)

    due_at = moment + _wait_to_fade(owed + used)
    session.execute(update(TurnRow).where(TurnRow.user_id == user_id).values(due_at=due_at))


def _wait_to_fade(used: timedelta) -> timedelta:
    return _FADING * math.log1p(used / _A_LITTLE)


def _time_that_fades_in(wait: timedelta) -> timedelta:
    return _A_LITTLE * math.expm1(wait / _FADING)
