from datetime import timedelta

from grader.batches import Entry, Options
from store import batches, history, leaderboard, users
from store.models import Role
from tests.store.results import timed


def test_a_members_batch_reaches_no_grade_board_or_list(room):
    assignment = room.assign(due_at="2099-01-01T00:00")
    room.commit(users.set_role, room.one, Role.SERVICE)
    item = batches.Item(Entry(problem="scan", source="pass"), "v1", "triton", None, None)
    room.commit(batches.add, room.one, [item], Options(), timedelta(days=1))

    job = room.grade_next(timed())
    room.submit(room.two, timed(), at=None)

    assert room.points(assignment) == [0, 10]
    (board,) = room.commit(leaderboard.boards, "scan", "v1")
    assert len(board.entries) == 1
    assert (room.can_read(job.submission_id), room.commit(history.count, room.one)) == (False, 0)
