"""Many sources on a server, in as many batches as its limits need."""

import json
from collections import defaultdict, deque
from collections.abc import Collection, Generator, Iterator, Sequence

from app.cli.batches import problems_of
from app.cli.remote import Remote
from app.cli.terminal import UsageError, say
from app.web.schemas import MAX_BATCH_BYTES, MAX_BATCH_ITEMS, NewBatch, ProblemSummary
from grader.batches import Entry, Options, Outcome
from grader.problems import UnknownProblemError
from store.batches import Batch

# One more than is being read, so that the workers are never idle.
_BATCHES_AT_ONCE = 2
_ROOM_BYTES = MAX_BATCH_BYTES - 4096


def problems_on(remote: Remote, entries: Sequence[Entry], patience: float) -> dict[str, ProblemSummary]:
    known = {problem.slug: problem for problem in remote.problems(patience)}

    def get(slug: str) -> ProblemSummary:
        if slug not in known:
            raise UnknownProblemError(slug, known)
        return known[slug]

    problems = problems_of(entries, get)
    if not any(any(problem.runnable.values()) for problem in known.values()):
        say("No worker is up, so this waits until one starts.", "yellow", stderr=True)
    return problems


def outcomes_from(
    remote: Remote,
    entries: Sequence[Entry],
    options: Options,
    gpu: str | None,
    patience: float,
    secret: str,
    indices: list[int],
    done: Collection[int],
) -> Generator[tuple[int, Outcome]]:
    """With the same `secret` and `indices` it finds the batches that it has sent before."""
    unsent = deque(each for each in enumerate(_parts(entries, indices)) if not set(each[1]) <= set(done))
    sent: deque[tuple[Batch, list[int]]] = deque()
    while unsent or sent:
        while unsent and len(sent) < _BATCHES_AT_ONCE:
            number, part = unsent[0]
            new = NewBatch.model_construct(
                submissions=[entries[each] for each in part], options=options, gpu=gpu
            )
            batch = remote.submit_batch(new, f"{secret}-{number}", patience, waits_for_room=not sent)
            if batch is None:
                break
            sent.append((batch, part))
            unsent.popleft()

        batch, part = sent.popleft()
        yield from ((part[line.index], line) for line in remote.batch_lines(batch, patience))


def _parts(entries: Sequence[Entry], indices: list[int]) -> Iterator[list[int]]:
    """A group stays in one batch, since only there does it share its inputs."""
    groups = defaultdict[str | int, list[int]](list)
    for index in indices:
        group = entries[index].group
        groups[index if group is None else group].append(index)

    part: list[int] = []
    used = 0
    for name, members in groups.items():
        size = sum(len(json.dumps(entries[index].model_dump())) + 2 for index in members)
        if len(members) > MAX_BATCH_ITEMS or size > _ROOM_BYTES:
            limits = f"{MAX_BATCH_ITEMS:,} sources and {MAX_BATCH_BYTES >> 20} MB"
            raise UsageError(f"The group {name!r} does not fit in one batch, of {limits}.")

        if len(part) + len(members) > MAX_BATCH_ITEMS or used + size > _ROOM_BYTES:
            yield part
            part, used = [], 0
        part += members
        used += size
    yield part
