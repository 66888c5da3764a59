import json
import os
from contextlib import closing, nullcontext

import pytest
from structlog.testing import capture_logs
from typer.testing import CliRunner

from app.cli import commands
from app.cli.batch_files import read_entries
from app.cli.batch_log import BatchLog
from app.cli.remote import Remote
from app.cli.terminal import UsageError
from app.web.schemas import NewBatch
from grader.batches import Entry, Outcome
from store.models import Status, SubmissionRow
from tests.app.test_batches import entry, stored
from tests.e2e import add_one
from tests.store.results import timed


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    with capture_logs():
        result = CliRunner().invoke(commands, list(map(str, arguments)), catch_exceptions=False)
    return result.exit_code, [" ".join(line.split()) for line in result.stdout.splitlines()[1:]]


def results_in(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


def test_a_folder_is_graded_and_then_only_what_has_changed(tmp_path, grader, monkeypatch):
    monkeypatch.setenv("KERNELGRADE_PROBLEM_DIRS", str(add_one.PROBLEM_DIR))
    monkeypatch.setattr("app.cli.grading.open_grader", lambda _: nullcontext(grader))
    (folder := tmp_path / "answers" / add_one.SLUG).mkdir(parents=True)
    (folder / "right.py").write_text(add_one.CORRECT, "utf-16")
    (folder / "binary.py").write_bytes(bytes(range(256)))
    (folder / "notes.txt").write_text("no source")

    assert run("grade", "answers", "--no-timing") == (1, ["sources 2 100.0%", "correct 1 50.0%"])
    (folder / "empty.py").touch()
    assert run("grade", "answers", "--no-timing") == (1, ["sources 3 100.0%", "correct 1 33.3%"])

    lines = results_in(tmp_path / "answers.results.jsonl")
    assert sorted((line["tag"], line["result"]["verdict"]) for line in lines) == [
        ("add-one/binary.py", "compile_error"),
        ("add-one/empty.py", "compile_error"),
        ("add-one/right.py", "accepted"),
    ]


def test_submit_goes_on_after_ctrl_c_and_sends_nothing_twice(web, tmp_path, finish, commit, monkeypatch):
    monkeypatch.setattr("app.cli.remote_batches.MAX_BATCH_ITEMS", 2)
    entries = [entry("", group=7), entry("pass"), entry("\ud800", group=7), entry(None), entry([1])]
    (tmp_path / "step.jsonl").write_text("\n".join(map(json.dumps, entries)))
    token = web.site.accounts.new_api_token(web.site.accounts.create("trainer", None, "service"))
    command = ("submit", "step.jsonl", "--url", web.url, "--token", token)
    whole = Remote.batch_lines

    def interrupted(*arguments):
        yield next(whole(*arguments))
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Remote, "batch_lines", interrupted)
        assert run(*command) == (130, [])
    fast = timed()
    timing = fast.timing.model_copy(update={"baseline_us": 1.7 * fast.timing.median_us})
    finish(fast.model_copy(update={"timing": timing}))

    code, table = run(*command)
    assert (code, table[1], table[4:6]) == (
        1,
        "correct 1 20.0%",
        ["over 1.5x PyTorch's speed 1 20.0%", "over 2x PyTorch's speed 0 0.0%"],
    )
    lines = results_in(tmp_path / "step.results.jsonl")
    assert [line["index"] for line in lines] == [0, 1, 2, 3, 4]
    assert [line["tag"] for line in lines if line["correct"]] == ["line 2"]
    assert commit(stored) == 5


def test_submit_names_an_unknown_problem_before_it_sends_anything(web, tmp_path, commit, monkeypatch):
    monkeypatch.setattr("app.cli.remote_batches.MAX_BATCH_ITEMS", 1)
    (tmp_path / "step.jsonl").write_text("\n".join(map(json.dumps, [entry(""), entry(problem="add-on")])))
    token = web.site.accounts.new_api_token(web.site.accounts.create("trainer", None, "service"))

    with pytest.raises(UsageError, match=r"line 2: There is no problem 'add-on'\. Did you mean 'add-one'"):
        run("submit", "step.jsonl", "--url", web.url, "--token", token)
    assert commit(stored) == 0


def test_the_results_end_as_a_line_for_each_entry_and_none_is_lost(tmp_path):
    file = tmp_path / "results.jsonl"

    def newly_graded(tags, version="v1"):
        entries = [Entry(problem="p", source="", tag=tag) for tag in tags]
        with closing(BatchLog(file, entries, {"p": version}, None)) as log:
            _, missing = log.begin()
            for index in reversed(missing):
                log.add(index, Outcome(index=0, tag=tags[index], problem="p"))
            log.end()

        assert [(line["index"], line["tag"]) for line in results_in(file)] == list(enumerate(tags))
        return "".join(tags[index] for index in missing)

    assert (newly_graded("bc"), newly_graded("abd"), newly_graded("a", "v2")) == ("bc", "ad", "a")
    assert [line["tag"] for line in results_in(tmp_path / "results.jsonl.replaced")] == list("cabd")


def waiting(session):
    return session.query(SubmissionRow).filter_by(status=Status.QUEUED).count()


def test_a_line_that_has_moved_keeps_its_result(tmp_path):
    file = tmp_path / "results.jsonl"

    def newly_graded(sources):
        entries = [Entry(problem="p", source=each, tag=f"line {at}") for at, each in enumerate(sources, 1)]
        with closing(BatchLog(file, entries, {"p": "v1"}, None)) as log:
            _, missing = log.begin()
            for index in missing:
                log.add(index, Outcome(index=0, tag=entries[index].tag, problem=sources[index]))
            log.end()
        return missing

    assert (newly_graded("bc"), newly_graded("abc")) == ([0, 1], [0])
    found = [(line["tag"], line["problem"]) for line in results_in(file)]
    assert found == [("line 1", "a"), ("line 2", "b"), ("line 3", "c")]


@pytest.mark.parametrize(
    ("meanwhile", "sent"), [("nothing", 0), ("added", 1), ("cancelled", 1), ("deleted", 2)]
)
def test_after_a_stop_only_what_the_server_lacks_is_sent(
    web, tmp_path, monkeypatch, commit, finish, meanwhile, sent
):
    lines, results = tmp_path / "step.jsonl", tmp_path / "step.results.jsonl"
    lines.write_text("".join(f"{json.dumps(each)}\n" for each in (entry(""), entry())))
    token = web.site.accounts.new_api_token(web.site.accounts.create("trainer", None, "service"))
    server, whole = ("--url", web.url, "--token", token), Remote.batch_lines

    def interrupted(*arguments):
        yield next(whole(*arguments))
        raise KeyboardInterrupt

    monkeypatch.setattr(Remote, "batch_lines", interrupted)
    assert run("submit", "step.jsonl", *server) == (130, [])

    if meanwhile == "added":
        lines.write_text(lines.read_text() + json.dumps(entry(" ")))
    elif meanwhile == "cancelled":
        run("batch", "cancel", "--all", *server)
    elif meanwhile == "deleted":
        results.unlink()

    def graded_at_once(*arguments):
        while commit(waiting):
            finish(timed())
        return whole(*arguments)

    monkeypatch.setattr(Remote, "batch_lines", graded_at_once)
    assert run("submit", "step.jsonl", *server)[1][1].startswith("correct 1 ")
    assert commit(stored) == 2 + sent


def test_only_a_file_takes_the_results(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")

    with pytest.raises(UsageError, match="not a file"):
        BatchLog(pipe, [], {}, None)


def test_a_files_name_need_not_be_utf_8(tmp_path):
    (tmp_path / os.fsdecode(b"caf\xe9.py")).write_text("pass")

    assert [each.tag for each in read_entries(tmp_path, "a", None)] == ["caf\\xe9.py"]


def test_a_torn_line_and_what_got_no_judgement_are_graded_again(tmp_path):
    file, entries = tmp_path / "results.jsonl", [Entry(problem="p", source="same")] * 4
    with closing(BatchLog(file, entries, {"p": "v1"}, None)) as log:
        for index, ungraded in enumerate((None, "platform", "unsupported", None)):
            log.add(index, Outcome(index=0, tag=None, problem="p", ungraded=ungraded))
    file.write_bytes(file.read_bytes()[:-9])

    with closing(BatchLog(file, entries, {"p": "v1"}, None)) as log:
        assert log.begin()[1] == [1, 2, 3]
    assert len(results_in(file)) == 3


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_json_lines_read_the_same_however_they_were_saved(tmp_path, encoding):
    text = '{"source": "é\u2028", "tag": 3, "reward": 1}\r\n\r\n{"source": "", "problem": "b"}'
    (file := tmp_path / "a.jsonl").write_bytes(text.encode(encoding))

    assert read_entries(file, "a", None) == [
        Entry(problem="a", source="é\u2028", tag="3"),
        Entry(problem="b", source="", tag="line 3"),
    ]


@pytest.mark.parametrize("garble", [b"\xe2\x82", b"\xed\xa0\x80", b"\0\x01"])
def test_a_garbled_line_changes_no_other(tmp_path, garble):
    (file := tmp_path / "a.jsonl").write_bytes('{"source": "é"}\n'.encode() + b'{"source": "%s"}' % garble)

    clean, _ = read_entries(file, "a", None)
    assert clean.source == "é"


def test_accents_survive_a_file_saved_as_windows_1252(tmp_path):
    (file := tmp_path / "a.jsonl").write_text('{"source": "a"}\n{"source": "é"}\n', "cp1252")

    assert [each.source for each in read_entries(file, "a", None)] == ["a", "é"]


def test_a_language_is_spelled_as_freely_as_on_the_command_line(tmp_path):
    (file := tmp_path / "a.jsonl").write_text('{"source": "", "language": " CUDA"}')

    assert [each.language for each in read_entries(file, "a", None)] == ["cuda"]


def test_files_that_were_joined_read_like_one(tmp_path):
    (file := tmp_path / "a.jsonl").write_bytes('{"source": "é"}\r\n'.encode("utf-8-sig") * 2 + b"\x1a")

    assert [each.source for each in read_entries(file, "a", None)] == ["é", "é"]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("{", "is not JSON"),
        ("7", "an object"),
        ("[]", "an object"),
        ("[", "an array.*an object on each line"),
        ('{"source": ""}', "no problem"),
        ('{"problem": "a"}', "source"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, complaint):
    (file := tmp_path / "a.jsonl").write_text(f"\n{line}\n")

    with pytest.raises(UsageError, match=f"line 2.*{complaint}"):
        read_entries(file, None, None)


def test_batches_are_listed_and_cancelled(web, monkeypatch):
    monkeypatch.setattr("app.cli.remote._BATCHES_A_PAGE", 2)
    token = web.site.accounts.new_api_token(web.site.accounts.create("trainer", None, "service"))
    new = NewBatch(submissions=[entry("pass"), entry("")])
    with closing(Remote(web.url, token)) as remote:
        first, second, third = (remote.submit_batch(new, key, 0, waits_for_room=False).id for key in "abc")

    def counts(*arguments):
        """Queued, running, finished and cancelled."""
        _, rows = run("batch", *arguments, "--url", web.url, "--token", token)
        return {row.split()[0]: row[-7:] for row in rows}

    with pytest.raises(UsageError, match="no batch 'other'"):
        counts("cancel", first, "other")
    with pytest.raises(UsageError, match="ids or --all"):
        counts("cancel")
    assert counts("cancel", second) == {second: "0 0 1 1"}
    assert counts("list") == {first: "1 0 1 0", second: "0 0 1 1", third: "1 0 1 0"}
    assert counts("cancel", "--all") == {first: "0 0 1 1", third: "0 0 1 1"}
