import dataclasses
from types import SimpleNamespace

import pytest

from grader.judge import plan
from grader.judge.submission import Submission
from grader.languages import Language
from grader.problems import BUILT_IN_PROBLEMS, Catalog, load_problem
from grader.problems.spec import Limits, Needs
from grader.results import Device, Mode, Verdict

FP8 = load_problem(BUILT_IN_PROBLEMS / "mla-decode-fp8")
A100 = Device(kind="gpu", name="A100", compute_capability=8.0, memory_mb=40_000)


@pytest.mark.parametrize("capability", [8.9, 9.0, 10.0, 12.0])
def test_a_card_from_the_needed_capability_up_serves(capability):
    assert FP8.unmet_need(A100.model_copy(update={"compute_capability": capability})) is None


@pytest.mark.parametrize(("capability", "suits"), [(8.9, False), (9.0, True), (10.0, False)])
def test_hoppers_own_instructions_go_only_to_a_hopper(capability, suits):
    card = A100.model_copy(update={"compute_capability": capability})

    assert (Catalog().get("hopper-matmul").unmet_need(card) is None) is suits


def test_the_virtual_gpu_meets_every_need():
    assert FP8.unmet_need(Device(kind="interpreter", name="Virtual H100")) is None


def test_too_little_memory_is_named():
    def needing(megabytes):
        spec = FP8.spec.model_copy(update={"needs": Needs(gpu_memory_mb=megabytes)})
        return dataclasses.replace(FP8, spec=spec).unmet_need(A100)

    assert needing(40_000) is None
    assert needing(40_001) == "This problem needs 40,001 MB of GPU memory, and A100 has 40,000 MB."


@pytest.mark.parametrize(
    ("slug", "changes", "card_mb", "mode", "is_whole"),
    [
        ("vector-add", {}, 80_000, Mode.SUBMIT, False),
        ("vector-add", {"limits": Limits(gpu_memory_mb=9000)}, 80_000, Mode.SUBMIT, True),
        ("vector-add", {"needs": Needs(gpu_memory_mb=9000)}, 80_000, Mode.SUBMIT, True),
        ("embedding", {}, 80_000, Mode.SUBMIT, True),
        ("embedding", {}, 80_000, Mode.RUN, False),
        ("embedding", {}, 40_000, Mode.SUBMIT, False),
    ],
)
def test_a_large_grading_has_the_cards_memory_to_itself(slug, changes, card_mb, mode, is_whole):
    problem = load_problem(BUILT_IN_PROBLEMS / slug)
    problem = dataclasses.replace(problem, spec=problem.spec.model_copy(update=changes))
    card = SimpleNamespace(description=A100.model_copy(update={"memory_mb": card_mb}))
    submission = Submission(problem, "", Language.TRITON, None, False)

    assert plan.needs_all_the_memory(SimpleNamespace(device=card), submission, mode) is is_whole


def test_a_card_that_is_too_old_is_not_the_learners_fault(grader, monkeypatch):
    monkeypatch.setattr(grader, "device", A100)

    result = grader.grade(FP8, FP8.starter)

    assert (result.verdict, result.failure.unsupported) == (Verdict.INTERNAL_ERROR, True)
    assert result.summary == "This problem needs a GPU of compute capability 8.9 or higher, and A100 has 8.0."
