"""A timed submission beside other users' best times and its author's earlier ones."""

from dataclasses import dataclass

from app.web.site import Site
from store import history, leaderboard
from store.history import Attempt
from store.leaderboard import Entry
from store.submissions import Submission

_HISTORY_LENGTH = 30


@dataclass(frozen=True)
class Comparison:
    others: list[float]
    """The best time of each other user, on the same GPU and version of the problem."""

    slower_others: int
    own_best: Entry | None
    history: list[Attempt]


def compare(site: Site, submission: Submission) -> Comparison | None:
    """None if the submission was not timed."""
    timing = submission.result.timing if submission.result else None
    if timing is None:
        return None

    with site.database.transaction() as session:
        boards = leaderboard.boards(session, submission.problem, submission.problem_version)
        earlier = history.times_up_to(session, submission, timing.gpu, _HISTORY_LENGTH)

    entries = {entry.user: entry for board in boards if board.gpu == timing.gpu for entry in board.entries}
    own_best = entries.pop(submission.author.name, None)
    others = [entry.median_us for entry in entries.values()]
    slower_others = sum(time > timing.median_us + timing.spread_us for time in others)
    return Comparison(others, slower_others, own_best, earlier)
