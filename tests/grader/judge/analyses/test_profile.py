"""The mode `profile`. Without a card, a script stands where Nsight Compute would, in the real sandbox."""

import json
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from grader.cancellation import cancelled_after
from grader.errors import Cancelled, GraderError
from grader.judge.analyses import profile
from grader.languages import Language
from grader.nsight import installation
from grader.problems import Catalog, load_problem
from grader.results import Mode, Verdict
from grader.sandbox.policy import Isolation
from tests.grader.conftest import SOURCE
from tests.grader.nsight.recording import profiled, recorded
from tests.grader.sandbox.test_confinement import successes

PROBLEM = load_problem(Path(__file__).parents[2] / "problems/add")
THREE_KERNELS = f"""{SOURCE}\
    add[(triton.cdiv(n, 64),)](x, y, out, n, 64)
    add[(triton.cdiv(n, 128),)](x, y, out, n, 128)
"""

PLAYS_BACK = """
if "--export" in sys.argv:
    Path(sys.argv[2]).write_bytes(HERE.joinpath("attention.ncu-rep").read_bytes())
else:
    print(HERE.joinpath("metrics.csv" if "raw" in sys.argv else "source.csv").read_text())
"""
TRIES = """
def succeeds(code):
    try:
        exec(code)
    except OSError:
        return False
    return True

sys.exit("succeeded: " + json.dumps([code for code in {attempts!r} if succeeds(code)]))
"""
NEEDED = [
    "os.mkfifo('pipe')",
    r"s = socket.socket(socket.AF_UNIX); s.bind('\0own'); s.listen(); "
    r"socket.socket(socket.AF_UNIX).connect('\0own')",
]


@pytest.fixture
def with_ncu(grader, tmp_path, monkeypatch):
    """Profile a right solution, with this Python as `ncu`."""
    if grader._machine.policy.isolation is not Isolation.NAMESPACES:
        pytest.skip("this host does not offer namespaces")

    folder = tmp_path / "nsight"
    folder.mkdir(0o755)
    monkeypatch.setattr(installation, "find", lambda policy: folder)
    for name in ("attention.ncu-rep", "metrics.csv", "source.csv"):
        (folder / name).write_bytes(recorded(name))

    def with_ncu(script):
        opening = "import json, os, socket, sys\nfrom pathlib import Path\nHERE = Path(__file__).parent\n"
        (folder / "ncu").write_text(f"#!{sys.executable}\n{opening}{script}")
        (folder / "ncu").chmod(0o755)

        result = grader.grade(PROBLEM, THREE_KERNELS, Mode.PROFILE, author="profile")
        assert result.verdict is Verdict.ACCEPTED
        return result.profile

    return with_ncu


def test_the_figures_and_the_cleaned_report_come_back(with_ncu):
    found = with_ncu(PLAYS_BACK)

    assert [(kernel.name, kernel.time_us) for kernel in found.kernels] == [("add", 3.07)] * 2 + [
        ("add", 3.04)
    ]
    assert found.report == profiled().profile.report
    assert "report" not in json.loads(found.model_dump_json())


@pytest.mark.parametrize(
    ("printed", "shown"),
    [("ERR_NVGPUCTRPERM in /home/ops", "only administrators"), ("/home/ops", "log says why")],
)
def test_a_failure_is_explained_and_its_text_goes_only_to_the_log(with_ncu, caplog, printed, shown):
    found = with_ncu(f"sys.exit({printed!r})")

    assert shown in found.unavailable
    assert "/home/ops" not in found.model_dump_json()
    assert "/home/ops" in caplog.text


def test_a_profiler_talks_to_its_own_processes_and_to_nothing_else(with_ncu, caplog, tmp_path):
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(socket.AF_UNIX) as named,
        socket.socket(socket.AF_UNIX) as abstract,
        subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander,
    ):
        addresses = [str(tmp_path / "s"), f"\0kernelgrade-test-{bystander.pid}"]
        for server, address in zip((named, abstract), addresses, strict=True):
            server.bind(address)
            server.listen()
        (tmp_path / "s").chmod(0o777)
        (tmp_path / "secret").write_text("secret")

        forbidden = [
            *(f"socket.socket(socket.AF_UNIX).connect({address!r})" for address in addresses),
            f"socket.create_connection({tcp.getsockname()!r})",
            f"os.kill({bystander.pid}, 0)",
            f"open('/proc/{bystander.pid}/cmdline')",
            f"open({str(tmp_path / 'secret')!r})",
            f"open({str(PROBLEM.folder / 'reference.py')!r})",
            "open(HERE / 'new', 'w')",
        ]
        with_ncu(TRIES.format(attempts=[*NEEDED, *forbidden]))

    assert json.loads(re.search("succeeded: (.*)", caplog.records[-1].args[0])[1]) == NEEDED


def test_a_runner_gains_none_of_that(grader):
    assert successes(grader, *NEEDED) == []


def test_a_profiler_does_not_start_without_namespaces(grader, tmp_path):
    changes = {"role": "profiler", "profiler": tmp_path, "isolation": Isolation.SAME_USER}
    sandbox = grader._machine.server.spawn(grader._machine.policy.model_copy(update=changes))

    with sandbox, pytest.raises(GraderError, match="only namespaces"):
        sandbox.wait_until_confined()


def test_only_a_right_solution_is_profiled(grader):
    result = grader.grade(PROBLEM, SOURCE.replace("mask) + tl", "mask) - tl"), Mode.PROFILE, lessons=False)

    assert (result.verdict, result.profile) == (Verdict.WRONG_ANSWER, None)


def test_without_a_card_the_hidden_cases_are_graded_and_the_result_says_why(grader):
    if grader.device.kind == "gpu":
        pytest.skip("needs a host without a GPU")
    result = grader.grade(PROBLEM, SOURCE, Mode.PROFILE, author="profile")

    assert "hidden" in {case.kind for case in result.cases if case.status == "passed"}
    assert "has no GPU" in result.profile.unavailable


@pytest.mark.gpu
@pytest.mark.parametrize("language", list(Language))
def test_the_whole_path_on_a_card(grader, monkeypatch, language):
    if not (check := next(check for check in grader.checks if check.name == "Profiler")).passed:
        pytest.skip(check.detail)

    def ask_alone(machine, *arguments, ask=profile._ask):
        # Another grading would wait for its turn for ever.
        with pytest.raises(Cancelled), cancelled_after(0.2), machine.device.turn():
            pass
        return ask(machine, *arguments)

    monkeypatch.setattr(profile, "_ask", ask_alone)
    problem = Catalog().get("vector-add")
    result = grader.grade(problem, problem.model_path(language).read_text(), Mode.PROFILE, language=language)
    (kernel,) = result.profile.kernels

    assert kernel.throughput.tensor_cores == 0 < kernel.throughput.dram
    assert kernel.stalls[0].reason == kernel.lines[0].stalls[0].reason == "long_scoreboard"
    assert "+" in kernel.lines[0].code
    assert "LDG" in kernel.sass
    assert kernel.lines[0].code.encode() in result.profile.report

    details = [
        sys.prefix,
        str(Path(profile.__file__).parents[3]),
        "python",
        "Linux",
        grader._machine.device.uuid,
    ]
    assert [detail for detail in details if detail.encode() in result.profile.report] == []
