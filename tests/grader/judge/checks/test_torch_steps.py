"""Gradings in which torch computes. Lines count in conftest.py."""

import re

import pytest

START, LAUNCH = "n = x.numel()", "(x, y, out, n, 32)"
ANY = {"operators": "all"}
SCALARS = {"scalar_arithmetic": True}


def then(statement):
    return {LAUNCH: f"{LAUNCH}\n    {statement}"}


ACCEPTED = {
    "a root and a division": (then("out[0, 0] = torch.sqrt(out[0, 0] ** 2) * out[0, 0].sign() / 1"), SCALARS),
    "an operator before a kernel": ({START: f"{START}; x = torch.neg(-x)"}, {"operators": ("neg",)}),
    "no kernel": (
        {f"add[(triton.cdiv(n, 32),)]{LAUNCH}": "torch.add(x, y, out=out)"},
        {**ANY, "min_launches": 0},
    ),
    "unwritten memory that is dropped": (then("torch.where(x == x, out, torch.empty_like(x), out=out)"), ANY),
}


@pytest.mark.parametrize(("edits", "rules"), ACCEPTED.values(), ids=ACCEPTED)
def test_is_accepted(grade, edits, rules):
    result = grade(edits, **rules)

    assert result.verdict == "accepted", result.failure


REFUSED = {
    "arithmetic that is not allowed": (then("out[0, 0] *= 1"), {}, "torch", 19, r"\(mul\)"),
    "two elements": (then("out[0, :2] *= 1"), SCALARS, "torch", 19, "only on tensors of one element"),
    "an input": (then("out[0, 0] = x[0, 0] + y[0, 0]"), SCALARS, "torch", 19, "the input x"),
    "a copy of an input": (then("y.clone()[0, 0].neg()"), SCALARS, "torch", 19, "the input y"),
    "element by element": (
        then("[out[0, 0].mul_(1) for _ in range(65)]"),
        SCALARS,
        "torch",
        19,
        "more than 64",
    ),
    "another operator": (
        then("out.mul_(1)"),
        {"operators": ("mm", "sum")},
        "torch",
        19,
        "allows only mm, sum",
    ),
    "results as scratch": (
        then("out.copy_(out + 0)"),
        {**ANY, "max_scratch_bytes": "0"},
        "max_scratch_bytes",
        18,
        "32",
    ),
}


@pytest.mark.parametrize(("edits", "rules", "rule", "line", "words"), REFUSED.values(), ids=REFUSED)
def test_is_refused(grade, edits, rules, rule, line, words):
    result = grade(edits, **rules)

    assert result.verdict == "rule_violation", result.failure
    assert (result.failure.rule, result.failure.line) == (rule, line)
    assert re.search(words, result.failure.message)


def test_an_operator_that_reads_unwritten_memory_is_found_even_if_the_poison_is_lost(grade):
    result = grade(then("torch.fmax(out, torch.empty_like(x), out=out)"), **ANY)

    assert (result.verdict, result.failure.diagnosis.cause) == ("wrong_answer", "unwritten_read")
    assert (
        "line 19, torch fmax: load of element 0 of the buffer from line 19"
        in result.failure.diagnosis.explanation
    )
