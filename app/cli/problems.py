"""`kernelgrade problem ...`"""

import json
from pathlib import Path
from typing import Annotated

import typer

from app.cli.terminal import ExitCode, say, say_table
from app.resources import open_catalog, open_grader
from app.settings import Settings, load_settings
from app.web.schemas import ProblemSummary
from grader.problems import Catalog, Problem, ProblemError, load_problem

commands = typer.Typer(help="List and check problems.", no_args_is_help=True)


@commands.command("list")
def list_problems(as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False) -> None:
    """List the problems, in the order of the learning path."""
    problems = [ProblemSummary.of(problem) for problem in open_catalog(load_settings()).problems()]

    if as_json:
        print(json.dumps([problem.model_dump(mode="json") for problem in problems], indent=2))
    else:
        rows = [[problem.slug, problem.difficulty, problem.title] for problem in problems]
        say_table(["Slug", "Difficulty", "Title"], rows)


@commands.command()
def verify(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[SLUG or FOLDER]...", help="By default, every problem.")
    ] = None,
    jobs: Annotated[int, typer.Option(min=1, help="How many solutions to grade at once.")] = 1,
) -> None:
    """Check that each sample solution gets its folder's verdict. Exits 1 if anything is wrong."""
    settings = load_settings()
    problems, broken = _choose(Catalog(settings.problem_dirs), names or [])

    faults = 0
    for error in broken:
        for fault in error.faults:
            say(f"FAIL  {error.folder.name}: {fault}", "red")
            faults += 1
    if problems:
        faults += _count_faults(settings, problems, jobs)

    say(f"Problems checked: {len(problems) + len(broken)}. Faults: {faults}.", "bold")
    raise typer.Exit(ExitCode.NOT_ACCEPTED if faults else ExitCode.SUCCESS)


def _choose(catalog: Catalog, names: list[str]) -> tuple[list[Problem], list[ProblemError]]:
    """A name with a slash is a folder. Any other is a slug, or failing that a folder."""
    if not names:
        return catalog.problems(), catalog.broken

    folders = {error.folder.name: error.folder for error in catalog.broken}
    folders |= {problem.slug: problem.folder for problem in catalog.problems()}

    problems, broken = [], []
    for name in names:
        folder = folders.get(name, Path(name))
        try:
            problems.append(load_problem(folder) if folder.is_dir() else catalog.get(name))
        except ProblemError as error:
            broken.append(error)
    return problems, broken


def _count_faults(settings: Settings, problems: list[Problem], jobs: int) -> int:
    from grader.verify import verify as verify_problem  # Loads torch.

    faults = 0
    with open_grader(settings, [problem.folder for problem in problems]) as grader:
        for problem in problems:
            for finding in verify_problem(grader, problem, jobs=jobs):
                line = f"{problem.slug}: {finding.subject}: {finding.detail}".removesuffix(": ")
                if finding.ok:
                    say(f"ok    {line}")
                else:
                    say(f"FAIL  {line}", "red")
                    faults += 1
    return faults
