"""Start a new problem from a small one that already verifies."""

import shutil
from pathlib import Path

from grader.problems.folder import check_name

_TEMPLATE = Path(__file__).parent / "new-problem"


def create_problem(slug: str, directory: Path) -> Path:
    """Raise `ProblemError` for a bad slug, and FileExistsError rather than overwrite anything."""
    folder = directory / slug
    check_name(slug, folder)
    shutil.copytree(
        _TEMPLATE, folder, ignore=shutil.ignore_patterns("__pycache__"), copy_function=shutil.copyfile
    )

    spec = folder / "problem.toml"
    title = slug.replace("-", " ").capitalize()
    spec.write_text(spec.read_text(encoding="utf-8").replace("New problem", title), encoding="utf-8")
    return folder
