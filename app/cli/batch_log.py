"""The file of a batch's results, from which a command that was stopped goes on."""

import fcntl
import hashlib
import json
import os
import shutil
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from pydantic import ValidationError

from app.cli.batch_files import LINE_TAG
from app.cli.batch_plan import plan_file, read_plan, write_plan
from app.cli.terminal import UsageError
from grader.batches import Entry, Outcome


class _Logged(Outcome):
    digest: str
    """Of the entry and of how it was graded."""


class BatchLog:
    """`settings` are all that can change a result, besides its entry and the version of its problem."""

    def __init__(
        self, file: Path, entries: Sequence[Entry], versions: Mapping[str, str], settings: object
    ) -> None:
        if file.exists() and not file.is_file():
            raise UsageError(f"{file} is not a file. Name another --output.")

        self.file = file
        self.replaced = file.with_name(f"{file.name}.replaced")
        self._versions = dict(versions)
        self._tags = [entry.tag for entry in entries]
        self._digests = list(_digests(entries, versions, settings))
        self._indices = {digest: index for index, digest in enumerate(self._digests)}
        try:
            self.plan = read_plan(file)
            if not file.exists() and plan_file(file).exists():
                write_plan(file, self.plan)
            self._stream = file.open("a+b")
            fcntl.flock(self._stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UsageError(f"Another command is writing {file}.") from None
        except OSError as error:
            raise UsageError(f"Cannot write {file}: {error.strerror}.") from None

        self.outcomes: dict[int, Outcome] = {}
        """By their entries' indices, and without their results."""

        self._offsets: dict[int, int] = {}
        self._judged: set[str] = set()
        self._read()

    def close(self) -> None:
        self._stream.close()

    def begin(self, server: str | None = None) -> tuple[str, list[int]]:
        """The plan's secret, and the indices of the entries that have no result."""
        if self.plan.sent and self.plan.server != server:
            raise UsageError(
                f"{self.file} waits for batches on {self.plan.server}. Go on with that server, "
                f"name another --output, or delete {plan_file(self.file)} to give them up."
            )

        sent = {digest for digests in self.plan.sent.values() for digest in digests}
        if sent and not self.outcomes and sent.isdisjoint(self._digests):
            raise UsageError(
                f"{self.file} waits for batches of other sources or options. Repeat the command that was "
                "stopped, name another --output, or delete that file to have them cancelled."
            )

        self._change_plan(server=server, versions=self.plan.versions | self._versions)
        return self.plan.secret, self.missing()

    def missing(self) -> list[int]:
        return [index for index in range(len(self._digests)) if index not in self.outcomes]

    def index_of(self, digest: str) -> int | None:
        """None if that entry, its problem or the settings have changed since."""
        return self._indices.get(digest)

    def note_sending(self, key: str, indices: Sequence[int]) -> None:
        """Before the batch is sent, since it may arrive though its answer does not."""
        self._change_plan(sent=self.plan.sent | {key: tuple(self._digests[each] for each in indices)})

    def note_read(self, key: str) -> None:
        self._change_plan(sent={each: digests for each, digests in self.plan.sent.items() if each != key})

    def end(self) -> int:
        """Leave a line for each entry, in their order. Returns how many others went to `replaced`."""
        count = self._set_others_aside()

        target = self.file.resolve()
        with (draft := target.with_name(f"{target.name}.draft")).open("w") as ordered:
            for index, offset in sorted(self._offsets.items()):
                self._stream.seek(offset)
                line = json.loads(self._stream.readline()) | {"index": index, "tag": self._tags[index]}
                print(json.dumps(line, separators=(",", ":")), file=ordered)
        shutil.copymode(target, draft)
        draft.replace(target)

        plan_file(self.file).unlink(missing_ok=True)
        return count

    def add(self, index: int, outcome: Outcome) -> None:
        offset = self._stream.seek(0, os.SEEK_END)
        self._keep(index, self._append(self._digests[index], index, outcome), offset)

    def add_outdated(self, digest: str, outcome: Outcome) -> None:
        """Of an entry as it was sent. It ends among the replaced, unless the change is undone before."""
        if outcome.ungraded is None and digest not in self._judged:
            self._append(digest, outcome.index, outcome)

    def _append(self, digest: str, index: int, outcome: Outcome) -> _Logged:
        fields = {name: getattr(outcome, name) for name in Outcome.model_fields} | {"index": index}
        logged = _Logged(digest=digest, **fields)
        self._stream.write(f"{logged.model_dump_json(ensure_ascii=True)}\n".encode())
        self._stream.flush()
        return logged

    def _change_plan(self, **changes: object) -> None:
        self.plan = self.plan.model_copy(update=changes)
        write_plan(self.file, self.plan)

    def _keep(self, index: int, outcome: Outcome, offset: int) -> None:
        self._offsets[index] = offset
        self.outcomes[index] = outcome.model_copy(update={"result": None})

    def _lines(self) -> Iterator[tuple[int, bytes]]:
        offset = self._stream.seek(0)
        for line in self._stream:
            yield offset, line
            offset += len(line)

    def _set_others_aside(self) -> int:
        """They may be hours of work on another file of the same name, or with other options."""
        kept, count = set(self._offsets.values()), 0
        for offset, line in self._lines():
            if offset not in kept and line.strip():
                with self.replaced.open("ab") as aside:
                    aside.write(line)
                count += 1
        return count

    def _read(self) -> None:
        """What got no judgement is graded again, since this may be another machine."""
        for number, (offset, line) in enumerate(self._lines(), 1):
            if line.isspace() and line.endswith(b"\n"):
                continue
            if not line.endswith(b"\n") and line.startswith(b'{"index":'[: len(line)]):
                # The command was killed as it wrote.
                self._stream.truncate(offset)
                return
            try:
                logged = _Logged.model_validate_json(line, extra="ignore")
            except ValidationError:
                raise UsageError(
                    f"Line {number} of {self.file} is no result. Name another --output."
                ) from None

            if logged.ungraded is None:
                self._judged.add(logged.digest)
                if logged.digest in self._indices:
                    self._keep(self._indices[logged.digest], logged, offset)


def _digests(entries: Sequence[Entry], versions: Mapping[str, str], settings: object) -> Iterator[str]:
    """Equal entries are told apart by their order. A line is the same one wherever it has moved."""
    seen = Counter[Entry]()
    for given in entries:
        entry = given.model_copy(update={"tag": None}) if LINE_TAG.fullmatch(given.tag or "") else given
        seen[entry] += 1
        text = json.dumps([entry.model_dump(), seen[entry], versions[entry.problem], settings])
        yield hashlib.sha256(text.encode()).hexdigest()[:32]
