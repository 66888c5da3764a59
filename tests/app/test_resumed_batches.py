"""`submit` is stopped, something changes, and the same command is given again."""

import json

import pytest

from app.cli.remote import Remote
from app.cli.terminal import UsageError
from store import uploads
from tests.app.test_batch_commands import results_in, run, waiting
from tests.app.test_batches import entry, stored
from tests.store.results import timed
from tests.store.uploading import SLUG, add, verify

BATCH_LINES = Remote.batch_lines


class Step:
    def __init__(self, folder, web, monkeypatch):
        self.file, self.results = folder / "step.jsonl", folder / "step.results.jsonl"
        self._monkeypatch = monkeypatch
        token = web.site.accounts.new_api_token(web.site.accounts.create("trainer", None, "service"))
        self.server = ("--url", web.url, "--token", token)

    def write(self, *entries):
        self.file.write_text("\n".join(map(json.dumps, entries)))

    def submit(self, *options):
        return run("submit", self.file, "--output", self.results, *self.server, *options)

    def stop_after(self, method):
        whole = getattr(Remote, method)

        def interrupted(*arguments, **keywords):
            whole(*arguments, **keywords)
            raise KeyboardInterrupt

        with self._monkeypatch.context() as patch:
            patch.setattr(Remote, method, interrupted)
            assert self.submit() == (130, [])

    def outcomes(self):
        return [(line["tag"], line["ungraded"] or line["correct"]) for line in results_in(self.results)]


@pytest.fixture
def step(tmp_path, web, monkeypatch, commit, finish):
    """What waits is graded when the command asks for its results."""

    def graded_at_once(*arguments):
        while commit(waiting):
            finish(timed())
        yield from BATCH_LINES(*arguments)

    monkeypatch.setattr(Remote, "batch_lines", graded_at_once)
    return Step(tmp_path, web, monkeypatch)


@pytest.mark.parametrize("last_call", ["submit_batch", "batch_lines"])
@pytest.mark.parametrize(
    ("sources", "new", "replaced"), [("aXc", 1, 1), ("ac", 0, 1), ("Xabc", 1, 0), ("cba", 0, 0)]
)
def test_an_edit_loses_no_result_and_sends_only_what_is_new(step, commit, last_call, sources, new, replaced):
    step.write(*map(entry, "abc"))
    step.stop_after(last_call)
    step.write(*map(entry, sources))

    assert step.submit()[0] == 0

    assert step.outcomes() == [(f"line {number + 1}", True) for number in range(len(sources))]
    assert commit(stored) == 3 + new
    aside = step.results.with_suffix(".jsonl.replaced")
    assert [line["tag"] for line in (results_in(aside) if aside.exists() else [])] == ["line 2"] * replaced


@pytest.mark.parametrize(("sources", "options"), [("XY", []), ("ab", ["--no-timing"])])
def test_another_command_cancels_a_batch_only_once_its_results_are_deleted(step, commit, sources, options):
    step.write(*map(entry, "ab"))
    step.stop_after("batch_lines")
    step.write(*map(entry, sources))

    with pytest.raises(UsageError, match="waits for batches of other sources or options"):
        step.submit(*options)
    assert commit(waiting) == 2

    step.results.unlink()
    assert step.submit(*options)[0] == 0
    assert [row[-7:] for row in run("batch", "list", *step.server)[1]] == ["0 0 2 0", "0 0 0 2"]


def test_an_edited_line_that_still_waits_is_cancelled_after_the_others(step, commit, finish, monkeypatch):
    step.write(*map(entry, "ab"))
    step.stop_after("batch_lines")
    step.write(entry("a"))
    finish(timed())
    monkeypatch.setattr(Remote, "batch_lines", BATCH_LINES)

    assert (step.submit()[0], step.outcomes(), commit(waiting)) == (0, [("line 1", True)], 0)


def test_batches_on_another_server_are_not_forgotten(step, web, commit, problem_dir, monkeypatch):
    monkeypatch.setenv("KERNELGRADE_PROBLEM_DIRS", str(problem_dir))
    step.write(entry())
    step.stop_after("batch_lines")

    with pytest.raises(UsageError, match=f"waits for batches on {web.url}"):
        run("grade", step.file, "--output", step.results)
    assert (step.submit()[0], commit(stored)) == (0, 1)


def test_what_was_sent_before_a_withdrawal_gets_its_result(step, web, commit, finish, monkeypatch):
    monkeypatch.setattr("app.cli.remote_batches.MAX_BATCH_ITEMS", 1)
    admin = web.site.accounts.create("admin-1", None, "admin")
    upload_id = commit(add, admin)
    commit(verify)
    step.write(entry("a", problem=SLUG), entry("b", problem=SLUG), entry("c"))
    step.stop_after("submit_batch")
    finish(timed())
    commit(uploads.withdraw, commit(uploads.find, upload_id, admin))

    assert step.submit()[0] == 1

    assert step.outcomes() == [("line 1", True), ("line 2", "cancelled"), ("line 3", True)]
    assert commit(stored) == 2
