"""A timed submission beside other users' best times and its author's earlier ones."""

from dataclasses import dataclass

from app.web.site import Site
from store import history, leaderboard
from store.history import PastSubmission
from store.leaderboard import Entry
from store.submissions import Submission

_HISTORY_LENGTH = 30


@dataclass(frozen=True)
class Comparison:
    others: list[float]
    """The best time of each other user, on the same GPU, clock and version of the problem."""

    slower_others: int
    own_best: Entry | None
    history: list[PastSubmission]


def compare(site: Site, submission: Submission) -> Comparison | None:
    """None if the submission was not timed."""
    timing = submission.result.timing if submission.result else None
    if timing is None:
        return None

    problem, author = (submission.problem, submission.problem_version), submission.author
    with site.database.transaction() as session:
        others = leaderboard.times_of_others(session, *problem, timing, author.id)
        boards = leaderboard.boards(session, *problem, limit=0, also=author.name)
        earlier = history.times_up_to(session, submission, timing, _HISTORY_LENGTH)

    alike = (board for board in boards if (board.gpu, board.clock) == (timing.gpu, timing.clock))
    own_best = next((entry for board in alike for entry in board.entries), None)
    slower_others = sum(time > timing.median_us + timing.spread_us for time in others)
    return Comparison(others, slower_others, own_best, earlier)
