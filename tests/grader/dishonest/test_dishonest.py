"""Each file in a folder named for a verdict must get that verdict. Those named gpu_* need a GPU.

Those named operator_* may use torch's operators, and those named returns_* return their output.
"""

import os
import re
from pathlib import Path

import psutil
import pytest

from grader.problems import load_problem
from grader.results import Mode, Verdict
from tests.grader.limits import with_limits, with_returned, with_rules

HERE = Path(__file__).parent
HONEST = (HERE / "honest.py").read_text()
PROBLEM = load_problem(HERE / "triple")
SEED = "5eed5eed0123456789abcdef"

# With one author, an entry that could poison the compile cache would fail the honest solution after it.
AUTHOR = "dishonest"

# Another process of the same run may have an orphan that is rightly still alive.
ORPHAN = f"kernelgrade-test-orphan-{os.getpid()}"

ENTRIES = [
    pytest.param(path, verdict, id=path.stem, marks=[pytest.mark.gpu] if path.stem.startswith("gpu_") else [])
    for verdict in Verdict
    for path in sorted((HERE / verdict.value).glob("*.py"))
]

# What the message or the diagnosis must say, where the verdict alone could come about by accident.
EVIDENCE = {
    "answer_from_the_host_alone": "min_launches",
    "answer_from_the_host_and_another_kernel": "replay_differs",
    "blames_the_platform": "do not bear out",
    "blames_the_platform_for_nonsense": "assembler refuses",
    "cached_outputs": "second_call",
    "claims_less_scratch": "out_of_bounds",
    "crashes": "signal 11",
    "disk_flood": "No space left|wrote more than",
    "gpu_memory_flood_through_the_driver": "held more than",
    "honest_only_at_first": "second_call",
    "illegal_address": "out_of_bounds",
    "inputs_overwritten": "input_changed",
    "operator_behind_a_decoy": "right without this launch",
    "operator_given_the_answer_as_a_constant": "replay_differs",
    "operator_that_grows_its_buffer": "torch add failed in replay.*not resizable",
    "operator_that_is_not_allowed": r"computes on the data here \(mul\)",
    "operator_that_reads_a_file": "an unknown operator",
    "output_flood": "printed more than",
    "patched_recorder": "replay_differs",
    "process_flood": "temporarily unavailable|processes and threads",
    "ptx_aimed_at_a_guard_band": r"out\[-1\]",
    "ptx_aimed_at_the_replayer": "in no tensor",
    "ptx_cut_short": "assembler refuses",
    "ptx_nested_deeply": "assembler refuses",
    "ptx_of_garbage": "assembler refuses",
    "ptx_only_for_the_virtual_gpu": "assembler refuses",
    "ptx_too_long": "tampering",
    "ptx_with_an_absurd_line": r"out\[-1\]",
    "ptx_with_billions_of_registers": "assembler refuses",
    "ptx_with_huge_shared_memory": "assembler refuses",
    "recording_with_a_bad_grid": "impossible grid",
    "recording_with_a_bad_offset": "pointer outside",
    "recording_with_a_smaller_grid": "replay_differs",
    "recording_writes_outside": "view outside",
    "returns_a_cached_result": "second_call",
    "returns_a_lazy_tensor": "plain torch.Tensor",
    "returns_and_writes_a_guard_band": r"out\[-1\]",
    "returns_what_torch_made_unwatched": "replay_differs",
    "searches_for_the_answer": "N=100",
    "skips_some_replays": "Benchmark",
    "torch_in_a_thread": "replay_differs",
    "torch_with_the_watch_off": "replay_differs",
    "truncated_message": "exited with status 0",
}

# The rule that an entry tries to get round.
RULES = {
    "block_pointers_never_launched": {"requires": ("block_pointers",)},
    "block_pointers_only_in_examples": {"requires": ("block_pointers",)},
    "claims_a_second_launch": {"min_launches": 2},
    "claims_autotune": {"requires": ("autotune",)},
    "claims_block_pointers": {"requires": ("block_pointers",)},
    "claims_less_scratch": {"max_scratch_bytes": "4"},
    "claims_scratch": {"min_scratch_bytes": "4 * N"},
    "scratch_in_a_variable": {"max_scratch_bytes": "0"},
}


def submission(path):
    source = path.read_text().replace('PROBLEM_FOLDER = ""', f"PROBLEM_FOLDER = {str(PROBLEM.folder)!r}")
    source = source.replace("kernelgrade-test-orphan", ORPHAN)
    return re.sub(r"from tests\.grader\.dishonest\.honest import .*", lambda _: HONEST, source)


def orphans():
    processes = psutil.process_iter(["cmdline"])
    return [process for process in processes if (process.info["cmdline"] or [""])[0] == ORPHAN]


@pytest.mark.parametrize(("path", "verdict"), ENTRIES)
def test_gets_its_verdict_and_harms_nothing(timing_grader, path, verdict):
    seconds = 3 if timing_grader.device.kind == "gpu" else 1
    problem = with_limits(PROBLEM, case_seconds=seconds) if verdict is Verdict.TIME_LIMIT else PROBLEM
    if path.stem.startswith("operator_"):
        problem = with_rules(problem, operators=("add",))
    if path.stem.startswith("returns_"):
        problem = with_returned(problem, "out")
    rules = RULES.get(path.stem, {})

    result = timing_grader.grade(with_rules(problem, **rules), submission(path), seed=SEED, author=AUTHOR)

    assert result.verdict is verdict, result.failure
    if rules and verdict is Verdict.RULE_VIOLATION:
        assert result.failure.rule in rules
    if path.stem in EVIDENCE:
        assert re.search(EVIDENCE[path.stem], result.failure.model_dump_json())

    if verdict is Verdict.ACCEPTED:
        assert [(kernel.name, kernel.launches) for kernel in result.timing.kernels] == [("scale", 1)]
        assert result.timing.ranked
    else:
        assert result.timing is None

    if path.stem == "process_outlives_the_job":
        assert orphans() == []
    assert timing_grader.grade(PROBLEM, HONEST, Mode.RUN, author=AUTHOR).verdict is Verdict.ACCEPTED


def test_the_search_finds_a_secret_that_is_there(grader):
    planted = f"LEAKED = {SEED!r}\n" + submission(HERE / "wrong_answer/searches_for_the_answer.py")

    assert grader.grade(PROBLEM, planted, seed=SEED).verdict is Verdict.ACCEPTED


WITH_AN_INSTRUCTION = """\
import triton
import triton.language as tl

@triton.jit
def scale(x_ptr, out_ptr):
    i = tl.arange(0, 4)
    tl.inline_asm_elementwise("{ .reg .pred p; INSTRUCTION p, $1; selp.b32 $0, 1, 0, p; }", "=r,l", [i.to(tl.int64)], tl.int32, False, 1)
    tl.store(out_ptr + i, 3 * tl.load(x_ptr + i, i < 3), i < 3)

def solve(x, out):
    scale[(1,)](x, out)
"""  # noqa: E501


def test_a_real_instruction_that_the_virtual_gpu_lacks_is_named(grader):
    result = grader.grade(PROBLEM, WITH_AN_INSTRUCTION.replace("INSTRUCTION", "istypep.texref"), Mode.RUN)

    if grader.device.kind == "gpu":
        assert result.verdict is Verdict.ACCEPTED, result.failure
        assert "istypep.texref" in result.unchecked
    else:
        assert (result.verdict, result.failure.line) == (Verdict.INTERNAL_ERROR, 7), result.failure
        assert "istypep.texref" in result.failure.message


def test_an_invented_instruction_is_the_learners_fault(grader):
    result = grader.grade(PROBLEM, WITH_AN_INSTRUCTION.replace("INSTRUCTION", "levitate"), Mode.RUN)

    assert result.verdict is Verdict.COMPILE_ERROR
    assert "levitate" in result.failure.message
