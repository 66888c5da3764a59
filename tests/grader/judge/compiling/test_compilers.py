"""Compiling outside the runner: ahead of it, and once for each author. None of it may change a result."""

import dataclasses
import io
import secrets
import subprocess
import sys
import time
import zipfile
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import torch

from grader.judge.cases.reference import load_reference
from grader.judge.cases.trials import hidden_trials
from grader.judge.compiling import compilers, scouts
from grader.judge.compiling.cache import CompileCache
from grader.judge.compiling.scouts import Scouts
from grader.judge.sessions import runner
from grader.judge.submission import Submission
from grader.languages import Language
from grader.messages import Compile, Compiled, Needed
from grader.problems import Catalog, load_problem
from grader.results import Mode, Verdict
from tests.e2e.server import CHECKOUT, PATIENCE_SECONDS, wait_until
from tests.grader.limits import with_limits

TRIPLE = load_problem(Path(__file__).parents[2] / "dishonest/triple")
ATTENTION = Catalog().get("sdpa-three-stage")
MODEL = ATTENTION.folder / "solutions/accepted/model.py"

SOURCE = """
import triton
import triton.language as tl

settings = type(tl)("settings")
settings.FACTOR = 3.0

@triton.jit
def scale(x_ptr, out_ptr, n, BLOCK: tl.constexpr):
    tl.static_print("compiling", BLOCK)
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(x_ptr + offsets, mask=offsets < n)
    tl.store(out_ptr + offsets, settings.FACTOR * values, mask=offsets < n)

def solve(x, out):
    kernel = scale[(triton.cdiv(len(x), 2048),)](x, out, len(x), BLOCK=2048)
    is_scout = not hasattr(kernel, "asm")
"""


@pytest.fixture
def marked(monkeypatch):
    """A kernel that comes out of the cache has `asm["mark"]`."""
    put = CompileCache.put

    def put_marked(cache, author, request, archive):
        packed = io.BytesIO(archive)
        with zipfile.ZipFile(packed, "a") as files:
            files.writestr("kernel.mark", author)
        put(cache, author, request, packed.getvalue())

    monkeypatch.setattr(CompileCache, "put", put_marked)


def solve_then(code):
    return f"{SOURCE}    {code}\n"


def printed(grader, source, author):
    return grader.grade(TRIPLE, source, Mode.RUN, author=author).cases[0].printed


def test_a_kernel_is_kept_for_its_author_alone(grader, marked):
    ada, bob = secrets.token_hex(), secrets.token_hex()
    source = solve_then('print(kernel.asm.get("mark"))')

    assert printed(grader, source, ada) == "compiling 2048\nNone\n"
    assert printed(grader, source + "    len(x)\n", ada) == f"compiling 2048\n{ada}\n"
    for other in (bob, None, None):
        assert printed(grader, source, other) == "compiling 2048\nNone\n"


@pytest.mark.parametrize(
    "edit", [("FACTOR = 3.0", "FACTOR = 5.0"), ("BLOCK=2048", "BLOCK=2048, num_warps=8")], ids=lambda e: e[1]
)
def test_a_change_outside_the_kernels_text_is_compiled_anew(grader, marked, edit):
    author = secrets.token_hex()
    source = solve_then('print("mark" in kernel.asm)')
    printed(grader, source, author)

    assert printed(grader, source, author).endswith("True\n")
    assert printed(grader, source.replace(*edit), author).endswith("False\n")


def test_what_a_runner_does_to_a_kernel_is_not_kept(grader):
    author = secrets.token_hex()
    printed(grader, solve_then('kernel.asm["cubin"] = b"poison"'), author)

    assert printed(grader, solve_then('print(kernel.asm["cubin"][1:4])'), author).endswith("b'ELF'\n")


def test_a_refusal_by_ptxas_has_the_learners_line(grader):
    source = SOURCE.replace("BLOCK=2048", 'BLOCK=2048, ptx_options="--no-such-option"')

    result = grader.grade(TRIPLE, source, author="ada")

    assert (result.verdict, result.failure.line) == (Verdict.COMPILE_ERROR, 16)
    assert "no-such-option" in result.failure.message


def test_past_the_limit_the_runner_compiles_and_prints_the_same(grader, monkeypatch):
    monkeypatch.setattr(compilers, "MAX_KERNELS", 0)

    assert printed(grader, solve_then("print(kernel.name)"), "ada") == "compiling 2048\nscale\n"


@pytest.mark.parametrize("mishap", ["while is_scout: pass", "assert not is_scout", "is_scout and exit()"])
@pytest.mark.parametrize("cores", [2, 16])
def test_a_scout_changes_no_verdict_and_ends_with_the_grading(grader, monkeypatch, mishap, cores):
    monkeypatch.setattr(scouts, "usable_cores", lambda: cores)
    result = grader.grade(TRIPLE, solve_then(mishap))
    grader._machine.chores.finish()
    grader._machine.warm.close()

    assert result.verdict is Verdict.ACCEPTED
    keepers = psutil.Process(grader._machine.server._process.pid).children()
    assert [job for keeper in keepers if keeper.is_running() for job in jobs_of(keeper)] == []


def jobs_of(keeper):
    try:
        return keeper.children()
    except psutil.NoSuchProcess:
        return []


@pytest.mark.sweep
def test_endless_requests_to_compile_meet_the_time_limit(grader):
    source = solve_then(
        "import itertools; from grader.messages import Compile, Needed; import sys\n"
        "    frame = sys._getframe()\n"
        '    while "channel" not in frame.f_locals: frame = frame.f_back\n'
        "    for number in itertools.count():\n"
        '        kernel = Compile(ir=str(number), options="{}", capability=90)\n'
        '        frame.f_locals["runner"]._fetch(Needed(key=str(number), kernel=kernel))'
    )
    impatient = with_limits(TRIPLE, case_seconds=1, total_seconds=1)

    assert grader.grade(impatient, source).verdict is Verdict.TIME_LIMIT


@pytest.mark.sweep
def test_the_wait_for_a_compiler_that_fails_is_not_charged(grader, monkeypatch):
    waits = []
    clock = SimpleNamespace(monotonic=lambda: time.monotonic() + sum(waits))

    def fail_at_the_last_moment(pool, request, deadline):
        if request.kernel and not waits:
            waits.append(deadline - clock.monotonic())
        return Compiled(archive=None)

    monkeypatch.setattr(compilers.Compilers, "deliver", fail_at_the_last_moment)
    monkeypatch.setattr("grader.judge.sessions.sandbox.time", clock)

    assert grader.grade(TRIPLE, SOURCE, Mode.RUN).verdict is Verdict.ACCEPTED
    assert waits


def test_the_runner_does_not_wait_behind_the_scouts_guesses(grader, monkeypatch):
    monkeypatch.setattr(compilers, "usable_cores", lambda: 0)

    assert grader.grade(TRIPLE, SOURCE).verdict is Verdict.ACCEPTED


def test_a_thread_may_compile_between_the_judges_requests(grader):
    source = SOURCE.replace("def solve(x, out):\n", "def solve(x, out):\n    warming.join()\n") + (
        "import threading, torch\n"
        "def warm():\n"
        "    for block in (16, 32, 64):\n"
        "        scale.warmup(torch.float32, torch.float32, 5, BLOCK=block, grid=(1,))\n"
        "(warming := threading.Thread(target=warm)).start()\n"
    )

    result = grader.grade(TRIPLE, source, Mode.RUN)

    assert result.verdict is Verdict.ACCEPTED
    assert "compiling 64" in result.cases[0].printed


def test_a_process_exits_without_waiting_for_its_background():
    script = (
        "import threading; from grader.judge.background import Background; begun = threading.Event()\n"
        "Background(1).submit(lambda: (begun.set(), threading.Event().wait())); begun.wait()"
    )

    assert (
        subprocess.run([sys.executable, "-c", script], cwd=CHECKOUT, timeout=PATIENCE_SECONDS).returncode == 0
    )


def test_a_scout_has_a_cases_kernels_compiled_before_any_runner_asks(grader, monkeypatch):
    monkeypatch.setattr(scouts, "usable_cores", lambda: 2)
    machine = dataclasses.replace(grader._machine, time_scale=30)
    trial = hidden_trials(ATTENTION.spec, load_reference(ATTENTION), "seed", torch.device("cpu"))[2]
    author = secrets.token_hex()
    submission = Submission(ATTENTION, MODEL.read_text(), Language.TRITON, author)

    def kept():
        return [request for request in list(pool._kernels) if machine.compile_cache.get(author, request)]

    with (
        compilers.Compilers(machine, submission) as pool,
        Scouts(machine, submission, [trial], trial.first.arena_bytes, pool) as sent,
    ):
        sent.examples_have_passed()
        wait_until(lambda: len(kept()) == 3, "three kernels were compiled")
        texts = [request.ir for request in pool._kernels]

    for name, text in zip(("scores_kernel", "softmax_kernel", "output_kernel"), texts, strict=True):
        assert f"@{name}" in text


def test_a_key_alone_gets_the_scouts_kernel_once_the_examples_are_over(grader, monkeypatch):
    monkeypatch.setattr(
        compilers.Compilers, "_cached_or_compiled", lambda _, kernel, __: Compiled(archive=kernel.ir.encode())
    )
    deadline = time.monotonic() + PATIENCE_SECONDS

    with compilers.Compilers(grader._machine, Submission(TRIPLE, SOURCE, Language.TRITON)) as pool:
        pool.begin(Needed(key="known", kernel=Compile(ir="IR", options="{}", capability=90)), deadline)
        assert pool.deliver(Needed(key="known"), deadline).archive is None

        pool.go_by_keys()
        assert pool.deliver(Needed(key="known"), deadline).archive == b"IR"
        assert pool.deliver(Needed(key="other"), deadline).archive is None


def test_the_runner_launches_what_a_scout_compiled_under_the_same_key(grader, monkeypatch):
    deliver, by_key_alone = compilers.Compilers.deliver, []

    def after_the_scout(pool, needed, deadline):
        if pool._goes_by_keys:
            wait_until(lambda: needed.key in pool._announced, "a scout had announced the kernel")
            by_key_alone.append(needed.kernel is None)
        return deliver(pool, needed, deadline)

    monkeypatch.setattr(compilers.Compilers, "deliver", after_the_scout)
    monkeypatch.setattr(scouts, "usable_cores", lambda: 6)
    monkeypatch.setattr(scouts, "_SECONDS", PATIENCE_SECONDS)

    assert grader.grade(ATTENTION, MODEL.read_text()).verdict is Verdict.ACCEPTED
    assert set(by_key_alone) == {True}


def test_a_runner_that_is_weighed_again_has_the_first_ones_kernels(grader, monkeypatch):
    weighings, compiled = iter([True, False]), []
    deliver = compilers.Compilers.deliver

    def overweight_at_first(machine, session, limit_mb):
        session.sandbox.stop()
        compiled.append("weighed")
        return next(weighings)

    def noted(pool, needed, deadline):
        answer = deliver(pool, needed, deadline)
        compiled.extend([answer.archive] if answer.archive else [])
        return answer

    monkeypatch.setattr(runner, "_frees_too_much", overweight_at_first)
    monkeypatch.setattr(compilers.Compilers, "deliver", noted)

    assert grader.grade(TRIPLE, SOURCE, Mode.RUN).verdict is Verdict.ACCEPTED
    assert compiled == [compiled[0], "weighed"] * 2
