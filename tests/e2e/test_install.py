"""An installed kernelgrade, run from an empty folder with no checkout in reach."""

import shutil
import site
import subprocess
import sys
import venv

import pytest

from tests.e2e import isolation
from tests.e2e.server import CHECKOUT, Server

pytestmark = pytest.mark.sweep

PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check"]


def run(*command, cwd=None):
    finished = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A git repository of the working tree as it is now, committed or not."""
    pytest.importorskip("hatchling")
    if not (shutil.which("git") and (CHECKOUT / ".git").exists()):
        pytest.skip("this is not a git checkout")

    copy = tmp_path_factory.mktemp("repository")
    for name in run(
        "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT
    ).split("\0"):
        if (CHECKOUT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, copy / name)

    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    run("git", "init", cwd=copy)
    run("git", "add", ".", cwd=copy)
    run("git", *identity, "commit", "--message", "Copy the working tree", cwd=copy)
    return copy


def wheel(repository, folder):
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder / "dist", repository)
    (file,) = (folder / "dist").glob("*.whl")
    return file


def git_url(repository, folder):
    return f"git+{repository.as_uri()}"


def install(requirement, environment):
    """Install into a new virtual environment that borrows its dependencies. Returns its site-packages."""
    venv.create(environment, symlinks=True)
    (packages,) = environment.glob("lib/python*/site-packages")
    (packages / "dependencies.pth").write_text("\n".join(site.getsitepackages()))

    options = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed", "--no-cache-dir"]
    run(*PIP, "--python", environment / "bin/python", "install", *options, requirement)
    return packages


@pytest.mark.parametrize("requirement", [wheel, git_url])
def test_an_installation_serves_and_grades_in_isolation(repository, tmp_path, requirement):
    packages = install(requirement(repository, tmp_path), tmp_path / "venv")
    solution = packages / "problems/conv1d-update/solutions/accepted/model.py"
    folder = tmp_path / "empty"
    folder.mkdir()

    imported = run(tmp_path / "venv/bin/python", "-I", "-c", "import app; print(app.__file__)")
    assert imported.startswith(str(packages))

    program = tmp_path / "venv/bin/kernelgrade"
    with Server(folder, program=program, environment=isolation.plant_secrets(folder)) as server:
        assert "<math" in server.client.get("/problems/conv1d-update").text
        assert server.client.get("/static/vendor/codemirror.js").status_code == 200
        assert server.grade("conv1d-update", solution.read_text())["verdict"] == "accepted"
        isolation.assert_isolated(server, packages / "problems")
