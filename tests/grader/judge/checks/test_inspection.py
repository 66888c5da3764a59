"""What the virtual GPU adds beside a card. A virtual GPU that claims to see nothing stands in for one."""

import dataclasses
from pathlib import Path

import pytest
import torch

from grader.counters import Counter
from grader.devices.virtual.gpu import VirtualGpu
from grader.judge.cases.trials import example_trials
from grader.judge.checks.inspection import Inspections
from grader.judge.rejection import Rejection, violation
from grader.judge.scorecard import Scorecard
from grader.judge.submission import Submission
from grader.languages import Language
from grader.problems import load_problem
from grader.recording.schema import Code, Configuration, Kernel, Launch, Pointer, Recording
from grader.results import Mode

PTX = """
.version 8.0
.target sm_90
.address_size 64
.visible .entry add(.param .u64 x, .param .u64 y, .param .u64 out) {
    .reg .b64 %x, %y, %out, %at;
    .reg .b32 %i;
    .reg .f32 %a, %b;
    ld.param.u64 %x, [x];
    ld.param.u64 %y, [y];
    ld.param.u64 %out, [out];
    mov.u32 %i, %tid.x;
    mul.wide.u32 %at, %i, 4;
    add.u64 %x, %x, %at;
    add.u64 %y, %y, %at;
    add.u64 %out, %out, %at;
    EXTRA
    ld.global.f32 %a, [%x];
    ld.global.f32 %b, [%y];
    add.f32 %a, %a, %b;
    st.global.f32 [%out], %a;
    ret;
}
"""
STRAY_READ = "ld.global.f32 %a, [%x+4];"
LACKING = "istypep.texref %i, %x;"

LACKING_IN_TRITON = (
    'mask = i < n; tl.inline_asm_elementwise("{ .reg .pred p; istypep.texref p, $1; selp.b32 $0, 1, 0, p; }",'
    '"=r,l", [i.to(tl.int64)], tl.int32, False, 1)'
)


@pytest.fixture
def inspect(grader):
    blind = VirtualGpu()
    blind.sees_accesses = False
    machine = dataclasses.replace(grader._machine, device=blind)
    problem = load_problem(Path(__file__).parents[2] / "problems/add")
    (example,) = example_trials(problem.spec, torch.device("cpu"))

    def inspect(*extras, then=None, is_small=True):
        trial = dataclasses.replace(example, is_small=is_small)
        card = Scorecard(blind.description, Mode.RUN, None)
        with Inspections(machine, Submission(problem, "", Language.TRITON), card) as inspections:
            inspections.expect(card.enter([trial], blind))
            for extra in extras:
                inspections.begin(trial, recording(extra), None)
            if then:
                raise then

        assert inspections.are_incomplete == (card.unchecked is not None)
        return card.accepted(None)

    return inspect


def recording(extra):
    configuration = Configuration(grid=(1, 1, 1), block=(8, 1, 1), shared_bytes=0, parameters=(bytes(8),) * 3)
    pointers = [
        Pointer(parameter=n, position=0, buffer=buffer, offset=0) for n, buffer in enumerate((0, 1, 3))
    ]
    return Recording(
        steps=(Launch(line=7, kernel=0, configuration=configuration, pointers=pointers),),
        kernels=(Kernel(name="add", symbol="add", code=0),),
        code=(Code(ptx=PTX.replace("EXTRA", extra).encode()),),
    )


def test_a_right_recording_leaves_nothing_unchecked(inspect):
    assert inspect("").unchecked is None


def test_an_inspector_draws_the_picture(inspect):
    (launch,) = inspect("").picture.launches

    assert [span.access for span in launch.programs[0].spans] == ["read", "read", "write"]


@pytest.mark.parametrize("later", [None, violation("torch", "A later case fails.")])
def test_a_finding_decides(inspect, later):
    with pytest.raises(Rejection) as raised:
        inspect(LACKING, "", STRAY_READ, then=later)

    failure = raised.value.failure
    assert (failure.case, failure.line, failure.diagnosis.cause) == ("Example 1", 7, "out_of_bounds")


def test_a_large_case_is_spot_checked(inspect):
    assert inspect("", LACKING, is_small=False).unchecked is None
    with pytest.raises(Rejection, match="outside its memory"):
        inspect(STRAY_READ, is_small=False)


def test_a_lacking_instruction_is_named_and_the_verdict_stands(inspect):
    result = inspect(LACKING)

    assert "races were not looked for in 1 case" in result.unchecked
    assert result.unchecked.endswith("The virtual GPU cannot run istypep.texref.")
    assert result.summary.endswith(result.unchecked)


def test_a_stray_read_is_refused_on_every_device(grade):
    failure = grade({"tl.load(x + i, mask)": "tl.load(x + i)"}).failure

    assert (failure.line, failure.diagnosis.cause) == (13, "out_of_bounds")


def test_a_lacking_instruction_in_autotunes_trial_run_is_no_fault_of_the_source(grader, grade):
    tuned = "@triton.autotune([triton.Config({}, num_warps=w) for w in (1, 2)], [])\n@triton.jit\ndef add"
    result = grade({"mask = i < n": LACKING_IN_TRITON, "@triton.jit\ndef add": tuned})

    assert result.verdict == ("accepted" if grader.device.kind == "gpu" else "internal_error")
    assert "istypep" in result.summary


@pytest.mark.gpu
def test_a_lacking_instruction_dodges_no_rule(grade):
    lacking = {"mask = i < n": LACKING_IN_TRITON}
    twice = {"(x, y, out, n, 32)": "(x, y, out, n, 32)\n    add[(1,)](x, y, out, n, 32)"}

    assert "istypep" in grade(lacking).unchecked
    assert grade(lacking, max_block_reads={"x": "31"}).failure.rule == "max_block_reads"
    assert grade(lacking, max_counts={Counter.ATOMICS: "0"}).failure.rule == "max_counts"
    assert grade(lacking | twice, min_launches=2).failure.rule == "min_launches"
