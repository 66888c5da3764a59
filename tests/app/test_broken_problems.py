import pytest

from app.cli.verification import _check_maths
from app.web.markdown import broken_formulas
from grader.problems import Catalog


def test_only_staff_see_a_broken_folder_and_its_cause(signed_in, problem_dir):
    learner, instructor = signed_in("learner-1"), signed_in("instructor-1", "instructor")
    (problem_dir / "half-done").mkdir()
    (problem_dir / "half-done/problem.toml").write_text('"<b>titel" = "Draft"')

    page = instructor.get("/").text

    assert "half-done" in page
    assert "&lt;b&gt;titel" in page
    assert "reference.py: No such file" in page
    assert "half-done" not in learner.get("/").text
    assert learner.get("/problems/add-one").status_code == 200


def test_a_formula_that_does_not_render_is_found_with_its_line():
    text = "Fine: $x^2$.\n\nStill fine,\nbut $\\frak{a}{$ is not.\n\n$$\n\\nonsense\n$$\n"

    assert [line for line, _ in broken_formulas(text)] == [4, 6]


def test_every_built_in_formula_renders():
    for problem in Catalog().problems():
        assert [finding for finding in _check_maths(problem) if not finding.ok] == [], problem.slug


def test_every_built_in_problem_has_an_editorial():
    assert [problem.slug for problem in Catalog().problems() if not problem.editorial()] == []


@pytest.mark.parametrize("content", [b"Fine.\n\n$\\nonsense$", bytes(range(256))], ids=["formula", "binary"])
def test_verify_reports_a_faulty_editorial(problem_dir, content):
    (problem_dir / "add-one/editorial.md").write_bytes(content)

    (finding,) = _check_maths(Catalog([problem_dir]).get("add-one"))

    assert (finding.subject, finding.ok) == ("editorial.md", False)
