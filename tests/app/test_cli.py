"""The commands, each in a process of its own."""

import json
import re
import shutil
from contextlib import closing

import pytest

from app.accounts import Accounts
from grader.problems import BUILT_IN_PROBLEMS
from store.database import Database
from tests.e2e import add_one
from tests.e2e.server import Installation

pytestmark = pytest.mark.sweep


@pytest.fixture
def kernelgrade(tmp_path):
    return Installation(tmp_path, environment={"KERNELGRADE_PROBLEM_DIRS": str(add_one.PROBLEM_DIR)})


def test_grade_accepts_a_file_saved_on_windows_and_leaves_nothing_behind(kernelgrade, tmp_path):
    (tmp_path / "mine.py").write_text(add_one.CORRECT, encoding="utf-16", newline="\r\n")

    finished = kernelgrade.run("grade", add_one.SLUG, "mine.py", "--json", "--seed", "c0ffee")

    assert finished.returncode == 0, finished.stderr
    result = json.loads(finished.stdout)
    assert result["verdict"] == "accepted"
    assert {"device", "cases", "timing"} <= set(result)
    assert [file.name for file in tmp_path.iterdir()] == ["mine.py"]


def test_grade_exits_1_for_a_wrong_answer(kernelgrade):
    finished = kernelgrade.run(
        "grade", add_one.SLUG, add_one.FOLDER / "solutions/wrong_answer/adds_two.py", "--run"
    )

    assert finished.returncode == 1, finished.stderr
    assert "Wrong answer" in finished.stdout
    assert "expected [2, 3, 4]" in finished.stdout
    assert "hidden" not in finished.stdout


def test_grade_exits_3_for_a_broken_reference(kernelgrade, tmp_path):
    folder = shutil.copytree(add_one.FOLDER, tmp_path / "problems/broken")
    (folder / "reference.py").write_text("raise RuntimeError")
    kernelgrade.environment["KERNELGRADE_PROBLEM_DIRS"] = "problems"

    finished = kernelgrade.run("grade", "broken", folder / "solutions/accepted/model.py", "--json")

    assert finished.returncode == 3
    assert json.loads(finished.stdout)["verdict"] == "internal_error"


@pytest.mark.parametrize("arguments", [["vector-add", "mine.cu"], ["sdpa-cuda", "mine.txt"]], ids=" ".join)
def test_grade_takes_cuda_cpp_without_a_gpu(kernelgrade, tmp_path, arguments):
    shutil.copy(BUILT_IN_PROBLEMS / arguments[0] / "solutions/accepted/model.cu", tmp_path / arguments[1])
    kernelgrade.environment["KERNELGRADE_DEVICE"] = "cpu"

    finished = kernelgrade.run("grade", *arguments, "--run")

    assert finished.returncode == 0, finished.stdout + finished.stderr
    assert "Virtual H100" in finished.stdout


@pytest.mark.parametrize(
    ("arguments", "clue"),
    [
        (["grade", "add_one", "mine.py"], "Did you mean 'add-one'?"),
        (["grade", "add-one", "missing.py"], "No such file"),
        (["grade", "add-one", "huge.py"], "256 KB"),
        (["grade", "add-one", "huge.py", "--seed", "lucky"], "hexadecimal"),
        (["grade", "add-one", "mine.cu"], "takes Triton, not CUDA C++"),
        (["grade", "sdpa-cuda", "mine.py"], "takes CUDA C++, not Triton"),
        (["grade", "add-one", "mine.py", "--language", "cuda"], "takes Triton, not CUDA C++"),
        (["problem", "verify", "nothing"], "no problem"),
        (["user", "add", "two words"], "A name has"),
        (["user", "token", "[/nobody]"], "no user '[/nobody]'"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_wrong_use_exits_2_with_the_reason(kernelgrade, tmp_path, arguments, clue):
    with (tmp_path / "huge.py").open("wb") as sparse:
        sparse.truncate(2**28)
    for name in ("mine.py", "mine.cu"):
        (tmp_path / name).write_text(add_one.CORRECT)

    finished = kernelgrade.run(*arguments)

    assert (finished.returncode, finished.stdout) == (2, "")
    assert clue in finished.stderr


def test_problem_list_prints_json(kernelgrade):
    problems = json.loads(kernelgrade.run("problem", "list", "--json").stdout)

    assert {add_one.SLUG, "gla-scan"} <= {problem["slug"] for problem in problems}


def test_problem_verify_lists_every_fault(kernelgrade, tmp_path):
    folder = shutil.copytree(add_one.FOLDER, tmp_path / "mislabelled")
    (folder / "solutions/accepted/not_really.py").write_text(add_one.WRONG)
    (tmp_path / "empty").mkdir()

    finished = kernelgrade.run("problem", "verify", "mislabelled", "./empty")

    assert finished.returncode == 1, finished.stderr
    assert re.search(r"^ok +mislabelled: .*model\.py", finished.stdout, re.MULTILINE)
    assert re.search(r"^FAIL +mislabelled: .*not_really\.py", finished.stdout, re.MULTILINE)
    assert re.search(r"^FAIL +empty: problem\.toml", finished.stdout, re.MULTILINE)


def test_doctor_reports_the_device_and_cuda_cpp(kernelgrade):
    finished = kernelgrade.run("doctor")

    assert finished.returncode == 0, finished.stdout
    assert re.search(r"^ok +device: ", finished.stdout, re.MULTILINE)
    assert re.search(r"^ok +CUDA C\+\+: ", finished.stdout, re.MULTILINE)


def test_a_user_is_added_and_given_a_token(kernelgrade, tmp_path):
    kernelgrade.run("user", "add", "ada", "--role", "admin", "--password-stdin", input="a long password\n")
    printed = kernelgrade.run("user", "token", "ada")

    assert re.fullmatch(r"kg_\S+\n", printed.stdout)
    assert printed.stderr == ""
    assert (tmp_path / "data").stat().st_mode & 0o777 == 0o700
    with closing(Database(f"sqlite:///{tmp_path}/data/kernelgrade.db")) as database:
        user = Accounts(database).check_password("ada", "a long password")
        assert user.role == "admin"
        assert Accounts(database).api_token_user(printed.stdout.strip()) == user


def test_a_locked_out_admin_gets_a_password_and_an_account_is_suspended_and_removed(kernelgrade, tmp_path):
    kernelgrade.run("user", "add", "ada", "--role", "admin")
    password = kernelgrade.run("user", "password", "ada").stdout.strip()

    with closing(Database(f"sqlite:///{tmp_path}/data/kernelgrade.db")) as database:
        accounts = Accounts(database)
        kernelgrade.run("user", "suspend", "ada")
        assert accounts.check_password("ada", password).is_suspended

        kernelgrade.run("user", "suspend", "ada", "--lift")
        assert kernelgrade.run("user", "remove", "ada").returncode == 2
        assert not accounts.find("ada").is_suspended

        kernelgrade.run("user", "remove", "ada", "--yes")
        assert accounts.find("ada") is None


def test_a_damaged_database_exits_3_without_a_traceback(kernelgrade, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/kernelgrade.db").write_text("not a database" * 100)

    finished = kernelgrade.run("user", "add", "ada")

    assert (finished.returncode, finished.stderr) == (3, "The database failed: file is not a database\n")
