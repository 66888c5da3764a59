"""Many sources on a server, in as many batches as its limits need."""

import json
import secrets
from collections import defaultdict, deque
from collections.abc import Collection, Generator, Iterator, Sequence

from app.cli.batch_log import BatchLog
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


def problems_on(
    remote: Remote, entries: Sequence[Entry], earlier: Collection[str], patience: float
) -> dict[str, ProblemSummary]:
    """Without those that were there when the command was stopped, the `earlier`, and are withdrawn now."""
    known = {problem.slug: problem for problem in remote.problems(patience)}
    withdrawn = {entry.problem for entry in entries if entry.problem in earlier} - known.keys()

    def get(slug: str) -> ProblemSummary:
        if slug not in known:
            raise UnknownProblemError(slug, known)
        return known[slug]

    problems = problems_of([entry for entry in entries if entry.problem not in withdrawn], get)
    for slug in sorted(withdrawn):
        say(
            f"{slug} has been withdrawn. Its sources that were not sent are cancelled.", "yellow", stderr=True
        )
    if not any(any(problem.runnable.values()) for problem in known.values()):
        say("No worker is up, so this waits until one starts.", "yellow", stderr=True)
    return problems


def outcomes_from(
    remote: Remote,
    entries: Sequence[Entry],
    offered: Collection[str],
    options: Options,
    gpu: str | None,
    patience: float,
    log: BatchLog,
) -> Generator[tuple[int, Outcome]]:
    """Those of the batches that were sent before a stop, and then those of new ones for the rest."""
    log.begin(remote.url)
    for key, digests in log.plan.sent.items():
        if earlier := remote.find_batch(key, patience):
            yield from _resumed(remote, earlier, digests, patience, log)
        log.note_read(key)

    for index in log.missing():
        if (entry := entries[index]).problem not in offered:
            yield index, Outcome.of(index, entry.tag, entry.problem, None, options)

    unsent = deque((secrets.token_hex(16), part) for part in _parts(entries, log.missing()))
    sent: deque[tuple[Batch, str, list[int]]] = deque()
    while unsent or sent:
        while unsent and len(sent) < _BATCHES_AT_ONCE:
            key, part = unsent[0]
            new = NewBatch.model_construct(
                submissions=[entries[each] for each in part], options=options, gpu=gpu
            )
            log.note_sending(key, part)
            batch = remote.submit_batch(new, key, patience, waits_for_room=not sent)
            if batch is None:
                break
            sent.append((batch, *unsent.popleft()))

        batch, key, part = sent.popleft()
        yield from ((part[line.index], line) for line in remote.batch_lines(batch, patience))
        log.note_read(key)


def _resumed(
    remote: Remote, batch: Batch, digests: Sequence[str], patience: float, log: BatchLog
) -> Iterator[tuple[int, Outcome]]:
    """Once only entries that have changed are left in the batch, it is cancelled."""
    indices = [log.index_of(digest) for digest in digests]
    awaited = {index for index in indices if index is not None and index not in log.outcomes}
    if not awaited:
        remote.cancel_batch(batch)

    for line in remote.batch_lines(batch, patience) if digests else ():
        if (index := indices[line.index]) is None:
            log.add_outdated(digests[line.index], line)
        elif index in awaited:
            awaited.remove(index)
            if line.ungraded != "cancelled":
                yield index, line
            if not awaited and line.cursor < batch.total:
                remote.cancel_batch(batch)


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

    if part:
        yield part
