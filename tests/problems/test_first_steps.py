"""The first steps' references against torch's own operators, and the case that needs a large card."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch.nn import functional

from grader.judge.cases.reference import load_reference as loaded
from grader.judge.cases.trials import hidden_trials
from grader.judge.scorecard import Scorecard
from grader.languages import Language
from grader.problems import Catalog
from grader.results import CaseStatus, Device, Mode, Verdict
from tests.problems.small import small_inputs

EMBEDDING = Catalog().get("embedding")
LARGE_TABLE = "V=524304, D=4096, T=64"


def dropped(x, mask, p):
    return torch.ops.aten.native_dropout_backward(x, mask.bool(), 1 / (1 - p))


INDEPENDENT = {
    "relu": functional.relu,
    "saxpy": lambda a, x, y: torch.add(y, x, alpha=a),
    "gelu": functional.gelu,
    "silu": functional.silu,
    "matrix-add": lambda A, B: np.add(A.numpy(), B.numpy()),
    "outer-product": lambda a, b: np.outer(a, b),
    "dropout": dropped,
    "rgb-to-grey": lambda image: image.numpy() @ np.array([299, 587, 114]) / 1000,
    "swiglu": lambda gate, up: functional.silu(gate) * up,
    "embedding": lambda table, ids: functional.embedding(ids, table),
}


def widened(value):
    return value.double() if torch.is_tensor(value) and value.is_floating_point() else value


@pytest.mark.parametrize("slug", INDEPENDENT)
def test_reference_agrees_with_a_library(load_reference, draw, slug):
    module = load_reference(slug)
    cases = small_inputs(module, draw)

    assert len(cases) >= 3
    for inputs in cases:
        expected = torch.as_tensor(INDEPENDENT[slug](*map(widened, inputs.values())))

        torch.testing.assert_close(
            module.reference(**inputs)["out"].double(), expected, atol=1e-13, rtol=1e-13
        )


@pytest.mark.parametrize(
    ("slug", "inputs", "message"),
    [
        ("gelu", (torch.tensor([torch.inf]),), "finite"),
        ("saxpy", (3.5, *torch.ones(2, 1)), "between -3 and 3"),
        ("dropout", (*torch.ones(2, 1), 1.0), "between 0 and 0.9"),
        ("dropout", (torch.ones(1), torch.tensor([0.5]), 0.5), "0 or 1"),
        ("embedding", (torch.ones(3, 2), torch.tensor([3])), "between 0 and 2"),
        ("embedding", (torch.ones(3, 2), torch.tensor([-1])), "between 0 and 2"),
    ],
)
def test_check_refuses(load_reference, slug, inputs, message):
    with pytest.raises(ValueError, match=message):
        load_reference(slug).check(*inputs)


@pytest.mark.parametrize(("memory_mb", "runs"), [(24_000, False), (81_000, True)])
def test_only_a_large_card_runs_the_large_table(memory_mb, runs):
    trials = hidden_trials(EMBEDDING.spec, loaded(EMBEDDING), "seed", torch.device("cpu"))
    card = Scorecard(Device(kind="gpu", name="a card", memory_mb=memory_mb), Mode.SUBMIT, None)

    entered = card.enter(trials, SimpleNamespace(timer=object()))

    assert [trial.name for trial in trials if trial not in entered] == [LARGE_TABLE] * (not runs)


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("language", "wide", "narrow"),
    [(Language.TRITON, ".to(tl.int64)", ""), (Language.CUDA, "const int64_t row", "const int row")],
)
def test_32_bit_offsets_fail_on_the_large_table(grader, language, wide, narrow):
    source = EMBEDDING.model_path(language).read_text().replace(wide, narrow)

    result = grader.grade(EMBEDDING, source, language=language)

    if next(case for case in result.cases if case.name == LARGE_TABLE).status is CaseStatus.SKIPPED:
        pytest.skip("the card cannot hold the table")
    assert result.verdict in (Verdict.RUNTIME_ERROR, Verdict.WRONG_ANSWER)
    assert result.failure.case == LARGE_TABLE
