import shutil

import pytest

from grader.problems import BUILT_IN_PROBLEMS, Catalog, ProblemError, load_problem

ORIGINAL = load_problem(BUILT_IN_PROBLEMS / "sdpa-three-stage")
FILES = ("problem.toml", "statement.md", "starter.py", "reference.py")


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(ORIGINAL.folder, tmp_path / "my-problem")


def replace(file, old, new):
    text = file.read_text(encoding="utf-8")
    assert old in text
    file.write_text(text.replace(old, new, 1), encoding="utf-8")


def faults_of(folder):
    with pytest.raises(ProblemError) as caught:
        load_problem(folder)
    return caught.value.faults


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_folder_saved_on_windows_is_the_same_problem(folder, encoding):
    for name in FILES:
        text = (folder / name).read_text(encoding="utf-8")
        (folder / name).write_text(text, encoding=encoding, newline="\r\n")

    problem = load_problem(folder)

    assert (problem.spec, problem.version) == (ORIGINAL.spec, ORIGINAL.version)
    assert (problem.statement, problem.starter) == (ORIGINAL.statement, ORIGINAL.starter)


def test_a_first_comment_about_encodings_does_not_garble_the_text(folder):
    replace(folder / "problem.toml", "format = 1", "# Positional encoding: none\nformat = 1")

    assert "1/√2" in load_problem(folder).spec.examples[0].note


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("format = 1", "```toml\nformat = 1", "(at line 1, column 1): '```toml'"),
        ("format = 1", "format =\u00a01", r"(at line 1, column 9): 'format =\xa01'"),
        ("[[7.5, 7.5]] }", "[[7.5, 7.5]", "at end of document"),
        ("format = 1", "format = 2", "format: Input should be 1"),
        ("title = ", "# title = ", "title: Field required"),
        ("order = ", "oder = ", "oder: unknown key. Did you mean 'order'?"),
        ("min_launches = ", "min_lanches = ", "rules.min_lanches: unknown key. Did you mean 'min_launches'?"),
        ("min_launches = 3", "order = 3", "rules.order: unknown key. It belongs above the first [table]."),
        ('"medium"', '"Medium"', "difficulty: Input should be 'easy', 'medium', 'hard' or 'expert'"),
        ('name = "K"', 'name = "Q"', "two arguments have the same name"),
        ('role = "out"', 'role = "in"', 'no argument has the role "out" or "inout"'),
        ('role = "out"', 'role = "out", index = true', "out is an index"),
        ('"out", shape = ["M", "D"]', '"out", shape = ["M", "E"]', "E in 'E' is not a size of any input"),
        ("float32 = {", "float16 = {", "out needs [tolerance.float32]"),
        ("atol = 1e-2", "atol = -1e-2", "tolerance.float32.atol"),
        ('"2 * M * N"', '"M ** N"', "may hold only sizes, integers and + - * //"),
    ],
)
def test_a_fault_in_the_spec_is_named(folder, old, new, fault):
    replace(folder / "problem.toml", old, new)

    (found,) = faults_of(folder)

    assert found.startswith("problem.toml: ")
    assert fault in found


def test_every_missing_file_is_listed_at_once(folder):
    (folder / "starter.py").unlink()
    (folder / "starter.cu").unlink()
    (folder / "reference.py").unlink()

    assert [fault.partition(":")[0] for fault in faults_of(folder)] == ["reference.py", "starter.py"]


@pytest.mark.parametrize("name", ["My-Problem", "my_problem", "my-problem (1)", "my--problem"])
def test_the_name_of_a_folder_must_be_a_slug(folder, name):
    (fault,) = faults_of(folder.rename(folder.with_name(name)))

    assert "the folder's name" in fault


def test_loading_runs_none_of_the_python(folder):
    (folder / "reference.py").write_text("raise SystemExit\n")

    assert load_problem(folder).reference_source == "raise SystemExit\n"


@pytest.mark.parametrize(
    ("name", "old", "new", "is_graded"),
    [
        ("problem.toml", "atol = 1e-2", "atol = 1e-3", True),
        ("problem.toml", "min_launches = 3", "min_launches = 2", True),
        ("reference.py", "N=7, D=8)", "N=9, D=8)", True),
        ("problem.toml", "Attention in three stages", "Attention", False),
        ("problem.toml", "[rules]", "[needs]\ncompute_capability = 9\n[rules]", False),
        ("problem.toml", "One query and two keys.", "Two keys.", False),
        ("statement.md", "Attention", "Self-attention", False),
    ],
)
def test_the_version_changes_only_with_what_is_graded(folder, name, old, new, is_graded):
    replace(folder / name, old, new)

    assert (load_problem(folder).version != ORIGINAL.version) == is_graded


def test_a_broken_or_repeated_folder_leaves_the_others_working(folder):
    shutil.copytree(folder, folder.with_name(ORIGINAL.slug))
    broken = shutil.copytree(folder, folder.with_name("broken"))
    (broken / "problem.toml").write_text("")

    catalog = Catalog([folder.parent])

    assert [error.folder.name for error in catalog.broken] == ["broken", ORIGINAL.slug]
    assert catalog.get("my-problem").folder == folder
    assert catalog.get(ORIGINAL.slug).folder == ORIGINAL.folder


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("[[7.5, 7.5]]", "[" * 600 + "]" * 600, "nested more than 32 deep"),
        ("[[7.5, 7.5]]", "[" * 40 + "]" * 40, "outputs: values are nested more than 32 deep"),
        ("format = 1", "format = 1\n" + "a." * 600 + "a = 1", "nested more than 32 deep"),
        ("min_launches = 3", "min_launches = " + "9" * 5000, "does not fit in 64 bits"),
        ("min_launches = 3", "min_launches = 0x" + "f" * 5000, "rules.min_launches: an integer does not fit"),
        ("[[7.5, 7.5]]", f"[[7.5, {2**63}]]", "does not fit in 64 bits"),
        ('"2 * M * N"', '"' + "M + " * 5000 + 'M"', "is not a valid size"),
        ('"2 * M * N"', '"' + "-" * 50_000 + 'M"', "is not a valid size"),
    ],
    ids=["600 deep", "40 deep", "dotted keys", "digits", "hexadecimal", "2**63", "long sum", "many signs"],
)
def test_a_spec_beyond_reason_breaks_only_its_own_problem(folder, old, new, fault):
    replace(folder / "problem.toml", old, new)
    catalog = Catalog([folder.parent])

    ((found,),) = (error.faults for error in catalog.broken)

    assert fault in found
    assert len(found) < 300
    assert catalog.get(ORIGINAL.slug) == ORIGINAL


def test_a_syntax_error_in_the_reference_takes_the_problem_down_until_it_is_mended(folder):
    catalog = Catalog([folder.parent])
    (folder / "reference.py").write_text("import torch\ndef reference(x)\n")

    assert [error.faults for error in catalog.broken] == [("reference.py:2: SyntaxError: expected ':'",)]
    assert "my-problem" not in [problem.slug for problem in catalog.problems()]

    (folder / "reference.py").write_text(ORIGINAL.reference_source)

    assert catalog.get("my-problem").version == ORIGINAL.version


def test_a_file_that_is_not_text_is_a_fault(folder):
    (folder / "statement.md").write_bytes(b"%PDF-1.7\n" + bytes(range(256)))

    assert faults_of(folder) == ("statement.md: The file is not text. Save it as UTF-8.",)


@pytest.mark.parametrize("target", ["my-problem", "Draft v2"])
def test_a_linked_folder_has_the_name_of_its_link(folder, tmp_path, target):
    folder = folder.rename(folder.with_name(target))
    (tmp_path / "site").mkdir()
    (tmp_path / "site/week-one").symlink_to(folder)
    catalog = Catalog([tmp_path / "site"])

    assert catalog.get("week-one") in catalog.problems()
    assert (catalog.get("week-one").slug, catalog.get("week-one").folder) == ("week-one", folder)
