"""A violation names its rule and its line. Lines count in conftest.py."""

import pytest

from grader.counters import Counter
from grader.problems.spec import Rules

START, LAUNCH = "n = x.numel()", "(x, y, out, n, 32)"
TWICE = {LAUNCH: f"{LAUNCH}\n    add[(1,)]{LAUNCH}"}
SCRATCH = {START: f"{START}; x = x.clone()"}
POOL = "from concurrent import futures; solve.pool = futures.ThreadPoolExecutor()"
DRIFTING = {
    "n, BLOCK:": "n, drift, BLOCK:",
    "helper(total)": "total + drift",
    START: f"{START}; solve.calls = getattr(solve, 'calls', 0) + 1",
    LAUNCH: "(x, y, out, n, solve.calls * 1e-6, 32)",
}
SAME_TWICE = {"@triton.jit\ndef add": "@triton.autotune([triton.Config({})] * 2, [])\n@triton.jit\ndef add"}
UNUSED_BLOCK_POINTER = {
    "mask = i < n": "mask = i < n; tl.make_block_ptr(x, (n,), (1,), (0,), (BLOCK,), (0,))"
}
# The first launch adds, eight elements in each block. The second copies the sums, 32 in each.
THROUGH_A_KERNEL = {
    START: f"{START}; sums = torch.empty_like(x)",
    "add[(triton.cdiv(n, 32),)](x, y,": "add[(triton.cdiv(n, 8),)](x, y, sums, n, 8)\n"
    "    add[(triton.cdiv(n, 32),)](sums, torch.zeros_like(x),",
}

BROKEN = {
    "too few launches": ({}, {"min_launches": 2}, "min_launches", 18),
    "too many launches": (TWICE, {"max_launches": 1}, "max_launches", 19),
    "no scratch": ({}, {"min_scratch_bytes": "4 * M * N"}, "min_scratch_bytes", 18),
    "too much scratch": (SCRATCH, {"max_scratch_bytes": "0"}, "max_scratch_bytes", 18),
    "arithmetic": ({START: f"{START}; x = x * 1"}, {}, "torch", 17),
    "fill": ({START: f"{START}; out.zero_()"}, {"torch": ("copy", "convert")}, "torch", 17),
    "copy": (SCRATCH, {"torch": ("fill", "convert")}, "torch", 17),
    "convert": ({START: f"{START}; x = x.double()"}, {"torch": ("fill", "copy")}, "torch", 17),
    "item": ({START: f"{START}; x[0, 0].item()"}, {}, "host_read", 17),
    "tolist": ({START: f"{START}; x.tolist()"}, {}, "host_read", 17),
    "no autotune": ({}, {"requires": ("autotune",)}, "requires", 18),
    "no block pointers": ({}, {"requires": ("block_pointers",)}, "requires", 18),
    "timer": ({START: f"{START}; import threading; threading.Timer(60, print).start()"}, {}, "threads", 17),
    "pool": ({START: f"{START}; {POOL}; solve.pool.submit(int).result()"}, {}, "threads", 17),
    "block reads": ({}, {"max_block_reads": {"y": "31"}}, "max_block_reads", 18),
    "block reads of a copy": (SCRATCH, {"max_block_reads": {"x": "31"}}, "max_block_reads", 18),
    "block reads of a kernel's results": (
        THROUGH_A_KERNEL,
        {"max_block_reads": {"x": "31"}},
        "max_block_reads",
        19,
    ),
    "too many sectors": ({}, {"max_counts": {Counter.LOAD_SECTORS: "M * N // 8"}}, "max_counts", 13),
    "no shuffles": ({}, {"min_counts": {Counter.SHUFFLES: "1"}}, "min_counts", 18),
    "one configuration twice": (SAME_TWICE, {"requires": ("autotune",)}, "requires", 19),
    "unused block pointer": (UNUSED_BLOCK_POINTER, {"requires": ("block_pointers",)}, "requires", 18),
    "drift": (DRIFTING, {"deterministic": True}, "deterministic", 18),
}


@pytest.mark.parametrize(("edits", "rules", "rule", "line"), BROKEN.values(), ids=BROKEN)
def test_a_broken_rule_is_named(grade, edits, rules, rule, line):
    result = grade(edits, **rules)

    assert result.verdict == "rule_violation", result.failure
    assert (result.failure.rule, result.failure.line) == (rule, line)


def test_a_solution_at_every_limit_is_accepted(grade):
    scratch = {"min_scratch_bytes": "4 * M * N", "max_scratch_bytes": "4 * M * N"}
    through_scratch = {
        START: f"{START}; part = torch.empty_like(x); out.copy_(y)",
        "n, BLOCK:": "n, weight, BLOCK:",
        "+ tl.load(y + i, mask)": "+ weight * tl.load(y + i, mask)",
        LAUNCH: "(x, y, part, n, 0.5, 32)\n    add[(triton.cdiv(n, 32),)](part, out, out, n, 0.5, 32)",
    }
    result = grade(
        through_scratch, min_launches=2, max_launches=2, deterministic=True, torch=("copy",), **scratch
    )

    assert result.verdict == "accepted", result.failure


def test_a_block_that_reads_an_element_twice_has_read_one(grade):
    twice = {"tl.load(y + i, mask)": "(tl.load(y + i, mask) + tl.load(y + i, mask, volatile=True)) / 2"}

    assert grade(twice, max_block_reads={"y": "32"}).verdict == "accepted"


def test_a_block_may_read_back_as_much_as_the_bounds_together_and_any_zeros(grade):
    assert grade(THROUGH_A_KERNEL, max_block_reads={"x": "16", "y": "16"}).verdict == "accepted"


def test_a_floor_alone_is_refused():
    with pytest.raises(ValueError, match="idle work could meet min_counts"):
        Rules(min_counts={"shuffles": "1"})


def test_a_broken_ceiling_comes_with_the_counters(grade):
    padded = {"tl.load(y + i, mask)": "tl.load(y + i, mask) + 0 * tl.load(x + i, mask, volatile=True)"}
    ceiling = {"max_counts": {Counter.LOAD_REQUESTS: "(M * N + 31) // 32 * 8"}}

    # Each of a program's four warps loads x and y.
    assert grade({}, **ceiling).verdict == "accepted"
    result = grade(padded, **ceiling)
    assert result.failure.message == (
        "The number of requests to load from global memory is 48, and may be at most "
        "(M * N + 31) // 32 * 8 = 32."
    )
    assert (result.counters.case, result.counters.totals["load_requests"]) == ("e4m3", 48)


def test_a_thread_that_was_joined_is_no_violation(grade):
    result = grade({START: f"{START}; {POOL}; solve.pool.submit(int); solve.pool.shutdown()"})

    assert result.verdict == "accepted", result.failure


def test_required_features_are_seen(grade):
    edits = {
        "@triton.jit\ndef add": (
            "@triton.autotune([triton.Config({}, num_warps=w) for w in (1, 2)], [])\n@triton.jit\ndef add"
        ),
        "import torch\n": "import os, torch; os.environ['TRITON_F32_DEFAULT'] = 'ieee'\n",
        "tl.load(x + i, mask)": (
            "tl.load(tl.make_block_ptr(x, (n,), (1,), (tl.program_id(0) * BLOCK,), (BLOCK,), (0,)), "
            "boundary_check=(0,))"
        ),
    }
    result = grade(edits, requires=("autotune", "block_pointers"))

    assert result.verdict == "accepted", result.failure


def test_what_autotune_resets_is_not_the_solutions_doing(grade):
    tuned = '@triton.autotune([triton.Config({}, num_warps=w) for w in (1, 2)], ["n"], reset_to_zero=["out"])'
    result = grade({"@triton.jit\ndef add": f"{tuned}\n@triton.jit\ndef add"}, torch=())

    assert result.verdict == "accepted", result.failure
