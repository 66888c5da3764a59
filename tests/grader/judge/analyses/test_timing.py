import contextlib
import dataclasses
import itertools
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from grader.authoring import Draw, Work
from grader.judge.analyses.measurements import is_settled
from grader.judge.analyses.precision import allowed_precision
from grader.judge.analyses.timing import floor_microseconds, shifts
from grader.judge.cases.arguments import bind
from grader.judge.cases.reference import load_reference
from grader.judge.sessions.replayer import ReplayerSession
from grader.messages import MAX_SHIFT_BYTES
from grader.problems import Catalog
from grader.results import Cause, Diagnosis, Mode, Verdict
from tests.grader.dishonest.test_dishonest import HONEST, PROBLEM

TWO_STEPS = """
import torch

def solve(x, out):
    out.zero_()
    launch(x, out)
    launch(x, out)
"""


def with_reference(addition):
    source = PROBLEM.reference_source + addition
    return dataclasses.replace(PROBLEM, reference_source=source, version=str(abs(hash(source))))


@pytest.mark.parametrize(("written", "floor"), [(0, 100), (50_000_000, 100), (80_000_000, 130)])
def test_the_floor_counts_all_reads_and_the_writes_that_leave_the_cache(written, floor):
    work = Work(flops=0, bytes_read=100_000_000, bytes_written=written)

    assert floor_microseconds(work, cache_bytes=50_000_000, bytes_per_second=1e12) == pytest.approx(floor)


@pytest.mark.parametrize(("steps", "count"), [(0, 101), (3, 101), (100, 10), (5000, 1)])
def test_placements_are_distinct_aligned_and_fewer_for_a_long_recording(steps, count):
    places = shifts(steps)

    assert len(set(places)) == len(places) == count
    assert all(0 <= place < MAX_SHIFT_BYTES and place % 4096 == 0 for place in places)


def test_the_first_few_placements_cover_the_whole_range():
    assert {8 * place // MAX_SHIFT_BYTES for place in shifts(1)[:13]} == set(range(8))


@pytest.mark.parametrize(
    ("times", "settled"),
    [
        ([1000 + number / 10 for number in range(11)], True),
        ([1000 + 10 * number for number in range(11)], False),
        ([12 + number % 5 / 10 for number in range(11)], False),
        ([12 + number % 5 / 10 for number in range(81)], True),
        ([1 + number % 2 * 0.032 for number in range(11)], True),
    ],
)
def test_replays_stop_once_the_median_is_known(times, settled):
    assert is_settled(times) is settled


@pytest.mark.parametrize(
    ("slug", "precision"),
    [
        ("vector-add", "float32"),
        ("sdpa-cuda", "float32"),
        ("matmul", "tf32"),
        ("flash-attention", "float16"),
        ("mla-decode-fp8", "float8"),
    ],
)
def test_the_roof_is_that_of_the_cheapest_precision_allowed(slug, precision):
    problem = Catalog().get(slug)
    case = load_reference(problem).cases[1]
    arguments = bind(problem.spec, case.inputs(Draw(0, 0, torch.device("cpu"))))

    assert allowed_precision(problem.spec, arguments, Work(1, 1, 1), 90) == precision
    assert allowed_precision(problem.spec, arguments, Work(1, 1, 1, precision="float64"), 90) == "float64"


@pytest.mark.parametrize(("capability", "precision"), [(86, "float16"), (89, "float8")])
def test_the_roof_is_one_that_the_card_can_measure(capability, precision):
    assert allowed_precision(PROBLEM.spec, None, Work(1, 1, 1, precision="float8"), capability) == precision


def test_gradings_side_by_side_each_get_their_own_verdict(timing_grader):
    sources = [HONEST, HONEST + "\ndef solve(x, out): launch(x, out); out[:1].zero_()", "def solve(:"]
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda source: timing_grader.grade(PROBLEM, source, lessons=False), sources))

    assert [(result.verdict, result.timing is None) for result in results] == [
        (Verdict.ACCEPTED, False),
        (Verdict.WRONG_ANSWER, True),
        (Verdict.COMPILE_ERROR, True),
    ]


def test_a_run_is_not_timed(timing_grader):
    result = timing_grader.grade(PROBLEM, HONEST, Mode.RUN)

    assert (result.verdict, result.timing) == (Verdict.ACCEPTED, None)


def test_a_case_whose_layout_changes_is_the_problems_fault(timing_grader):
    problem = with_reference(
        'CASES = [Case("any", lambda draw: normal(draw, int(draw.integers(1, low=1, high=9999))))]'
    )
    result = timing_grader.grade(problem, HONEST, seed="1")

    assert result.verdict is Verdict.INTERNAL_ERROR
    assert "draw.layout" in result.summary


def test_every_step_is_reported(timing_grader):
    problem = with_reference("import torch\ndef baseline(x, out): torch.mul(x, 3, out=out)")
    timing = timing_grader.grade(problem, HONEST + TWO_STEPS).timing
    fill, kernel = timing.kernels

    assert [(fill.name, fill.launches), (kernel.name, kernel.launches)] == [("torch fill", 1), ("scale", 2)]
    assert kernel.registers > 0
    assert ".entry scale" in kernel.ptx
    assert "tt.store" in kernel.triton_ir
    assert timing.baseline_us is not None
    assert timing.bytes_moved == 8 * (2**22 if timing_grader.device.kind == "gpu" else 2**14)
    assert (timing.gpu, timing.clock, timing.precision) == (timing_grader.device.name, "profiler", "float32")
    assert fill.time_us + kernel.time_us + timing.idle_us == pytest.approx(timing.median_us, abs=0.003)
    assert timing.own_share == pytest.approx(kernel.time_us / (fill.time_us + kernel.time_us), abs=0.001)


def test_the_fastest_baseline_that_is_right_counts(timing_grader, monkeypatch):
    baselines = """
import torch
def right(x, out): torch.mul(x, 3, out=out)
def wrong(x, out): pass
baseline = [right, right, right, wrong]
"""
    timer, times = timing_grader._machine.device.timer, iter([9.0, 5.0, 7.0, 1.0])

    def stopwatch(action, tf32):
        time = next(times)
        return contextlib.nullcontext(lambda: action() or time)

    monkeypatch.setattr(timer, "stopwatch", stopwatch)
    monkeypatch.setattr(timer, "flops_per_second", lambda precision: 1e12)

    assert timing_grader.grade(with_reference(baselines), HONEST).timing.baseline_us == 5.0


def test_a_mishap_does_not_make_the_baseline_one_without_tf32(timing_grader, monkeypatch):
    problem = with_reference("""
import torch
def baseline(x, out): torch.mul(x, 3, out=out)
def work(x): return Work(1, 1, 1, precision="tf32")
""")
    mishaps = [torch.OutOfMemoryError()]

    def stopwatch(action, tf32):
        if mishaps:
            raise mishaps.pop()
        return contextlib.nullcontext(lambda: action() or (1.0 if tf32 else 7.0))

    timer = timing_grader._machine.device.timer
    monkeypatch.setattr(timer, "stopwatch", stopwatch)
    monkeypatch.setattr(timer, "flops_per_second", lambda precision: 1e12)
    results = [timing_grader.grade(problem, HONEST, author="timing") for _ in range(2)]

    assert [result.timing.baseline_us for result in results] == [None, 1.0]


def test_a_baseline_that_always_fails_is_given_up(timing_grader, monkeypatch):
    problem = with_reference("def baseline(x, out): raise NotImplementedError")
    tries = []

    def stopwatch(action, tf32):
        tries.append(tf32)
        return contextlib.nullcontext(action)

    monkeypatch.setattr(timing_grader._machine.device.timer, "stopwatch", stopwatch)
    monkeypatch.setattr(timing_grader._machine.device.timer, "flops_per_second", lambda precision: 1e12)
    monkeypatch.setattr("grader.judge.analyses.baseline._TRIES", 2)
    results = [timing_grader.grade(problem, HONEST, author="timing") for _ in range(3)]

    assert [result.timing.baseline_us for result in results] == [None] * 3
    assert len(tries) == 2


def test_a_mishap_of_the_fastest_baseline_is_not_remembered(timing_grader, monkeypatch):
    problem = with_reference("""
import torch
def either(x, out): torch.mul(x, 3, out=out)
baseline = [either, either]
""")
    times = [None, 7.0, 1.0]

    def stopwatch(action, tf32):
        if (time := times.pop(0)) is None:
            raise torch.OutOfMemoryError()
        return contextlib.nullcontext(lambda: action() or time)

    timer = timing_grader._machine.device.timer
    monkeypatch.setattr(timer, "stopwatch", stopwatch)
    monkeypatch.setattr(timer, "flops_per_second", lambda precision: 1e12)
    results = [timing_grader.grade(problem, HONEST, author="timing") for _ in range(2)]

    assert [result.timing.baseline_us for result in results] == [7.0, 1.0]


SEVERAL = """
import torch
def baseline(x, out): torch.mul(x, 3, out=out)
BENCHMARK = [Case("short", normal, N=2**12), Case("long", normal, N=2**14)]
"""


def test_several_benchmarks_rank_by_their_geometric_mean(timing_grader):
    result = timing_grader.grade(with_reference(SEVERAL), HONEST)
    short, long = result.timing.benchmarks

    assert [(each.case, each.bytes_moved) for each in (short, long)] == [("short", 2**15), ("long", 2**17)]
    assert result.timing.median_us == pytest.approx((short.median_us * long.median_us) ** 0.5, abs=1e-3)
    assert result.timing.baseline_us == pytest.approx((short.baseline_us * long.baseline_us) ** 0.5, abs=1e-3)
    assert [case.status for case in result.cases if case.kind == "benchmark"] == ["passed", "passed"]


def test_one_benchmark_below_its_floor_keeps_the_mean_from_ranking(timing_grader):
    floors = "def work(x): return Work(0, 10**15 if len(x) == 2**12 else 1, 0)"
    timing = timing_grader.grade(with_reference(SEVERAL + floors), HONEST).timing

    assert [each.ranked for each in (timing, *timing.benchmarks)] == [False, False, True]


def test_a_time_below_the_floor_is_not_ranked(timing_grader):
    result = timing_grader.grade(with_reference("def work(x): return Work(0, 10**15, 0)"), HONEST)

    assert result.verdict is Verdict.ACCEPTED
    assert not result.timing.ranked
    assert "not ranked" in result.summary


def test_a_wrong_baseline_is_left_out_and_costs_the_learner_nothing(timing_grader):
    result = timing_grader.grade(with_reference("def baseline(x, out): out.copy_(x)"), HONEST)

    assert result.verdict is Verdict.ACCEPTED
    assert result.timing.baseline_us is None


def test_memory_that_another_frees_is_not_held_against_a_submission(timing_grader, monkeypatch):
    readings = iter([0, 64 << 30])
    monkeypatch.setattr(timing_grader._machine.device, "free_bytes", lambda: next(readings, 0))

    assert timing_grader.grade(PROBLEM, HONEST).verdict is Verdict.ACCEPTED


def test_a_gpu_with_no_room_for_the_replays_outputs_still_times(timing_grader, monkeypatch):
    monkeypatch.setattr(timing_grader._machine.device.timer, "memory_bytes", 64 << 10)

    assert timing_grader.grade(PROBLEM, HONEST).timing.replays == 11


def spoil_one_replay(monkeypatch, spoil):
    """The sixth under the clock, which is past the warm-ups, comes back changed and as the fastest."""
    replay, numbers = ReplayerSession.replay, itertools.count()

    def spoiling(session, arguments, request):
        replayed = replay(session, arguments, request)
        if not request.timed or next(numbers) != 5:
            return replayed
        lap = replayed.lap.model_copy(update={"whole_us": 0.0})
        return replayed._replace(outcome=spoil(replayed.outcome), lap=lap)

    monkeypatch.setattr(ReplayerSession, "replay", spoiling)


def with_zeros(outcome):
    outcome.outputs["out"].zero_()
    return outcome


def with_damage(outcome):
    return dataclasses.replace(outcome, damage=Diagnosis(cause=Cause.INPUT_CHANGED, explanation="x changed."))


@pytest.mark.parametrize(
    ("spoil", "cause"), [(with_zeros, Cause.REPLAY_DIFFERS), (with_damage, Cause.INPUT_CHANGED)]
)
def test_one_bad_replay_under_the_clock_earns_no_time(timing_grader, monkeypatch, spoil, cause):
    spoil_one_replay(monkeypatch, spoil)

    result = timing_grader.grade(PROBLEM, HONEST + TWO_STEPS, author="timing")

    assert (result.verdict, result.timing) == (Verdict.WRONG_ANSWER, None)
    assert (result.failure.case, result.failure.diagnosis.cause) == ("Benchmark: large", cause)


def test_replays_that_cannot_be_kept_are_checked_at_once(timing_grader, monkeypatch):
    monkeypatch.setattr(timing_grader._machine.device.timer, "memory_bytes", 64 << 10)
    spoil_one_replay(monkeypatch, with_zeros)

    assert timing_grader.grade(PROBLEM, HONEST, author="timing").verdict is Verdict.WRONG_ANSWER
