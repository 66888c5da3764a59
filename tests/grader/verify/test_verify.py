import pytest

from grader.problems import Catalog, ProblemError, UnknownProblemError, load_problem
from grader.problems.scaffold import create_problem
from grader.verify import mutate, verify
from grader.verify.hooks import check_hooks
from grader.verify.mutants import mutants_of

ANSWER = "x.double() * factors.double()[:, None]"


@pytest.fixture
def folder(tmp_path):
    return create_problem("scale-rows", tmp_path)


def edit(file, old, new):
    text = file.read_text()
    assert old in text
    file.write_text(text.replace(old, new, 1))


def faults(grader, folder):
    findings = verify(grader, load_problem(folder), seeds=1)
    return [f"{finding.place}: {finding.detail}" for finding in findings if not finding.ok]


def test_a_new_problem_verifies_without_a_warning(grader, folder):
    findings = list(verify(grader, load_problem(folder), seeds=2))

    assert all(finding.ok and not finding.warning for finding in findings)
    assert any("of the tolerance over 2 seeds" in finding.detail for finding in findings)


@pytest.mark.parametrize("slug", ["../escape", "Upper", "", "a" * 101])
def test_a_new_problem_needs_a_slug(tmp_path, slug):
    with pytest.raises(ProblemError):
        create_problem(slug, tmp_path / "problems")

    assert list(tmp_path.iterdir()) == []


def test_all_faults_are_listed_at_once(grader, folder):
    model = (folder / "solutions/accepted/model.py").read_text()
    edit(folder / "problem.toml", "[-3, -4]", "[3, 4]")
    (folder / "starter.py").write_text(model)
    (folder / "solutions/accepted/raises.py").write_text(model + "    raise KeyError\n")
    (folder / "solutions/wrong").mkdir()
    (folder / "solutions/wrong/lost.py").write_text(model)

    assert [fault.partition(": ")[0] for fault in faults(grader, folder)] == [
        "problem.toml:18",
        "solutions/wrong/lost.py",
        "starter.py",
        "solutions/accepted/raises.py:18",
    ]


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("def work(x, factors):", "def work(x, factors=y):", "reference.py:14: NameError"),
        ("draw.normal(M)}", "draw.gaussian(M)}", "reference.py:19: a case cannot be made: AttributeError"),
        ("draw.normal(M)}", "draw.normal(M + 1)}", "factors must have the shape [M]"),
        ("draw.normal(M)}", "torch.randn(M, device=draw.device)}", "does not come from draw"),
        (ANSWER, f"{ANSWER} + 1e-9 * torch.rand(())", "two different answers"),
        ("draw.normal(M)}", "0 * draw.normal(M)}", "accepts zeros for out"),
        ("draw.normal(M)}", "0 * draw.normal(M) + 1}", "accepts a copy of x for out"),
        (
            'draw.normal(M, N), "factors": draw.normal(M)',
            '2e-4 * draw.normal(M, N) + 2000, "factors": 1e-7 * draw.normal(M) + 3',
            "accepts a constant",
        ),
    ],
)
def test_a_fault_in_the_reference_is_named(grader, folder, old, new, fault):
    edit(folder / "reference.py", old, new)

    assert any(fault in found for found in faults(grader, folder))


@pytest.mark.parametrize(
    ("old", "new", "findings"),
    [
        ("def baseline", "def base_line", ["10: base_line is never used. Did you mean baseline?"]),
        (
            "def baseline",
            "def compare",
            [
                "10: compare is never used. If it judges an output, "
                'give that argument checker = "compare" in problem.toml.'
            ],
        ),
        ("BENCHMARK =", "BENCHMARKS =", ["27: BENCHMARKS is never used. Did you mean BENCHMARK?"]),
        ("def normal", "checks = 2\nsome = checks\ndef normal", []),
    ],
)
def test_a_name_that_looks_like_a_hook_is_a_warning_with_its_line(folder, old, new, findings):
    edit(folder / "reference.py", old, new)

    assert [f"{each.line}: {each.detail}" for each in check_hooks(load_problem(folder))] == findings


@pytest.mark.parametrize("benchmark", ["normal", "[]", "{'M': 4}", "[CASES]", "'large'"])
def test_a_benchmark_of_the_wrong_type_is_a_fault_with_its_line(grader, folder, benchmark):
    edit(folder / "reference.py", "BENCHMARK =", f"BENCHMARK = {benchmark}  #")

    assert faults(grader, folder) == ["reference.py:27: BENCHMARK must be a Case, or a list of them"]


def test_a_case_that_exits_ends_only_its_own_check(grader, folder):
    edit(folder / "reference.py", '    return {"x": draw', '    raise SystemExit(3)\n    return {"x": draw')

    assert "reference.py:19: a check could not finish: SystemExit: 3" in faults(grader, folder)


def test_a_tight_tolerance_is_a_warning(grader, folder):
    edit(folder / "problem.toml", "atol = 1e-6, rtol = 1e-6", "atol = 0, rtol = 7e-8")

    (warning,) = (finding for finding in verify(grader, load_problem(folder), seeds=1) if finding.warning)

    assert (warning.subject, warning.ok) == ("solutions/accepted/model.py", True)


def test_each_kind_of_mutant_is_made():
    source = (
        "é = tl.load(p + i, mask=(i < n) & m, other=-inf) * 2\nassert n > 0\nfor j in range(0, n): pass\n"
    )

    assert {mutant.after for mutant in mutants_of(source)} >= {
        "é = tl.load(p + i) * 2",
        "é = tl.load(p + i, mask=m, other=-inf) * 2",
        "é = tl.load(p + i, mask=(i <= n) & m, other=-inf) * 2",
        "é = tl.load((p - i), mask=(i < n) & m, other=-inf) * 2",
        "é = tl.load(p + i, mask=(i < n) & m, other=0) * 2",
        "é = tl.load(p + i, mask=(i < n) & m, other=-inf) * 3",
        "for j in range(0, n - 1): pass",
    }
    assert all(mutant.line != 2 and compile(mutant.source, "", "exec") for mutant in mutants_of(source))


@pytest.mark.sweep
def test_mutation_finds_a_gap_until_it_is_explained(grader, folder):
    if grader.device.kind == "gpu":
        pytest.skip("the large cases, which only a GPU runs, close the gap")
    edit(folder / "reference.py", "M=3, N=1025)", "M=3, N=1100)")

    def warnings():
        return [finding for finding in mutate(grader, load_problem(folder), jobs=2) if finding.warning]

    (survivor,) = warnings()
    assert (survivor.line, "cdiv(N, 1025)" in survivor.detail) == (17, True)

    edits = [survivor.detail.partition("): ")[2], "gone = 1"]
    (folder / "solutions/equivalent.toml").write_text(f'[[equivalent]]\nreason = "None."\nedits = {edits}\n')
    assert [warning.detail for warning in warnings()] == ["explains a mutant that no longer exists: gone = 1"]


def test_the_catalog_follows_the_disk(tmp_path):
    catalog = Catalog([tmp_path])
    folder = create_problem("scale-rows", tmp_path)
    first = catalog.get("scale-rows")

    edit(folder / "problem.toml", "atol = 1e-6", "atol = 1e-05")
    assert catalog.get("scale-rows").version != first.version

    edit(folder / "problem.toml", "rtol = 1e-6", "rtoll = 1e-6")
    (error,) = catalog.broken
    assert "problem.toml: line 16: tolerance.float32.rtoll: unknown key. Did you mean 'rtol'?" in error.faults
    for slug in ("scale-rows", "*", "../problems/gla-scan", "a" * 5000):
        with pytest.raises(UnknownProblemError):
            catalog.get(slug)
