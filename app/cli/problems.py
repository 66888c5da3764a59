"""`kernelgrade problem ...`"""

import json
import shlex
from pathlib import Path
from typing import Annotated

import typer

from app.cli import importing, uploads
from app.cli.terminal import ExitCode, say, say_table
from app.cli.verification import SEEDS, findings_on, say_finding
from app.resources import open_catalog
from app.settings import load_settings
from app.web.schemas import ProblemSummary
from grader.problems import Catalog, Problem, ProblemError, load_problem
from grader.problems.scaffold import create_problem

commands = typer.Typer(help="List, create, check and upload problems.", no_args_is_help=True)
commands.add_typer(importing.commands, name="import")
commands.command()(uploads.push)
commands.command(hidden=True)(uploads.verify_upload)


@commands.command("list")
def list_problems(as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False) -> None:
    """List the problems, in the order of the learning path."""
    problems = [ProblemSummary.of(problem) for problem in open_catalog(load_settings()).problems()]

    if as_json:
        print(
            json.dumps(
                [problem.model_dump(mode="json", exclude={"runnable"}) for problem in problems], indent=2
            )
        )
    else:
        rows = [[problem.slug, problem.difficulty, problem.title] for problem in problems]
        say_table(["Slug", "Difficulty", "Title"], rows)


@commands.command()
def new(
    slug: str,
    directory: Annotated[
        Path | None,
        typer.Option("--in", help="By default the first of KERNELGRADE_PROBLEM_DIRS, or else this folder."),
    ] = None,
) -> None:
    """Write a small problem folder that already verifies, to edit into your own."""
    if slug in (problem.slug for problem in Catalog().problems()):
        raise typer.BadParameter(f"a built-in problem is already named {slug}", param_hint="SLUG")

    try:
        folder = create_problem(slug, directory or next(iter(load_settings().problem_dirs), Path.cwd()))
    except ProblemError as error:
        raise typer.BadParameter(error.faults[0], param_hint="SLUG") from None
    except OSError as error:
        raise typer.BadParameter(f"{error.filename}: {error.strerror}", param_hint="SLUG") from None

    say(f"Wrote {folder}. Check it with: kernelgrade problem verify {shlex.quote(str(folder))}")


@commands.command()
def verify(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[SLUG or FOLDER]...", help="By default, every problem.")
    ] = None,
    jobs: Annotated[int, typer.Option(min=1, help="How many solutions to grade at once.")] = 1,
    seeds: Annotated[int, typer.Option(min=1, help="How many times to grade each correct solution.")] = SEEDS,
    mutate: Annotated[
        bool, typer.Option("--mutate", help="Also list small edits to the model solution that still pass.")
    ] = False,
) -> None:
    """Check problems, and list every fault. Exits 1 if anything is wrong."""
    settings = load_settings()
    problems, broken = _choose(Catalog(settings.problem_dirs), names or [])

    faults = warnings = 0
    for error in broken:
        for fault in error.faults:
            say(f"FAIL  {error.folder.name}: {fault}", "red")
            faults += 1

    for problem, finding in findings_on(settings, problems, jobs, seeds, mutate) if problems else ():
        say_finding(problem.slug, finding)
        faults += finding.level == "fault"
        warnings += finding.level == "warning"

    say(f"Problems checked: {len(problems) + len(broken)}. Faults: {faults}. Warnings: {warnings}.", "bold")
    raise typer.Exit(ExitCode.NOT_ACCEPTED if faults else ExitCode.SUCCESS)


def _choose(catalog: Catalog, names: list[str]) -> tuple[list[Problem], list[ProblemError]]:
    """A name with a slash is a folder. Any other is a slug, or failing that a folder."""
    if not names:
        return catalog.problems(), catalog.broken

    slugs = {problem.slug for problem in catalog.problems()}
    broken_folders = {error.folder.name: error.folder for error in catalog.broken}

    problems, broken = [], []
    for name in names:
        folder = broken_folders.get(name, Path(name))
        try:
            is_folder = name not in slugs and folder.is_dir()
            problems.append(load_problem(folder) if is_folder else catalog.get(name))
        except ProblemError as error:
            broken.append(error)
    return problems, broken
