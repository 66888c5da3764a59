"""What verify says of hard values, of the benchmark's tile and of operands in 16 bits."""

import pytest

from grader.judge.cases.reference import load_reference
from grader.problems import ProblemError, load_problem
from grader.problems.scaffold import create_problem
from grader.verify.reference import check_cases

HUGE = """
def huge(draw, M, N, scale=1e6):
    return {**normal(draw, M, N), "x": scale * draw.normal(M, N)}
"""
LOOSE = "atol = 1e-5, rtol = 2e-3"


@pytest.fixture
def findings(tmp_path):
    def findings(addition="", tolerance="atol = 1e-6, rtol = 1e-6", keys=""):
        folder = create_problem("scale-rows", tmp_path)
        spec, reference = folder / "problem.toml", folder / "reference.py"
        spec.write_text(keys + spec.read_text().replace("atol = 1e-6, rtol = 1e-6", tolerance))
        small = 'CASES = CASES[:2]\nBENCHMARK = Case("timed", normal, M=64, N=32)\n'
        reference.write_text(reference.read_text() + small + HUGE + addition)

        problem = load_problem(folder)
        return list(check_cases(problem, load_reference(problem)))

    return findings


@pytest.mark.parametrize(
    ("addition", "kinds"),
    [
        ('VALUE_KINDS = {"huge values": huge}\nBENCHMARK_TILE = {"M": 4, "N": 8}', "huge values"),
        (
            'VALUE_KINDS = {"huge values": huge}\nBENCHMARK = [Case("small", normal, M=8, N=8), BENCHMARK]',
            "huge values",
        ),
        (
            "CASES += [Case(n, huge, M=2, N=len(n), scale=s) for n, s in dict(a=1e9, bb=1e9, c=0.1).items()]",
            "the values of 'a', the values of 'c'",
        ),
        (
            'CASES.append(Case("a", huge, M=2, N=3, scale=1e9))\n'
            'BENCHMARK = Case("timed", huge, M=8, N=8, scale=1.0)\ndel CASES[:2]',
            "the values of 'a'",
        ),
    ],
)
def test_the_kinds_of_values_are_listed(findings, addition, kinds):
    found = findings(addition)

    assert all(finding.ok for finding in found)
    assert found[-1].detail == f"the benchmark is also replayed on {kinds}"


@pytest.mark.parametrize(
    ("addition", "fault"),
    [
        (
            'CASES.append(Case("odd", lambda draw: huge(draw, 2, 2)))',
            "'odd' cannot be drawn for 'Benchmark: timed'",
        ),
        (
            'VALUE_KINDS = {"odd": lambda draw, M, N: huge(draw, M, min(N, 32))}',
            "N=1025': a recording fixes shapes",
        ),
        ('VALUE_KINDS = {"odd": lambda draw, M, N: None}', "'Benchmark: timed': its maker returns None"),
        (
            'BENCHMARK_TILE = {"N": 8}\ndef reference(x, factors): return {"out": x.double().cumsum(1)}',
            "do not give copies of its out",
        ),
        (
            'BENCHMARK = Case("timed", lambda draw, rows: normal(draw, rows, 4), rows=8)\nVALUE_KINDS = {}\n'
            'BENCHMARK_TILE = {"rows": 2}',
            "must be sizes in the arguments' shapes",
        ),
    ],
)
def test_values_that_cannot_be_drawn_and_a_false_tile_are_faults(findings, addition, fault):
    (found,) = (finding for finding in findings(addition) if not finding.ok)

    assert fault in found.detail


@pytest.mark.parametrize(
    "addition", ["VALUE_KINDS = [huge]", 'BENCHMARK_TILE = {"M": 5}', "BENCHMARK_TILE = 4"]
)
def test_a_malformed_declaration_is_named(findings, addition):
    with pytest.raises(ProblemError, match=addition.split()[0]):
        findings(addition)


@pytest.mark.parametrize(
    ("settings", "passing"),
    [
        ({}, None),
        ({"tolerance": LOOSE}, "float16"),
        ({"tolerance": "atol = 1e-2, rtol = 1e-2"}, "float16 or bfloat16"),
        ({"tolerance": LOOSE, "keys": "allows_16_bits = true\n"}, None),
        ({"tolerance": LOOSE, "addition": 'CASES.append(Case("huge", huge, M=2, N=9))'}, None),
    ],
)
def test_operands_in_16_bits_that_pass_are_reported(findings, settings, passing):
    warnings = [finding.detail.partition(" pass ")[0] for finding in findings(**settings) if finding.warning]

    assert warnings == ([f"float32 inputs that are rounded to {passing}"] if passing else [])
