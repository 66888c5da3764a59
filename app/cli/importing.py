"""`kernelgrade problem import ...`"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from app.cli.terminal import ExitCode, say

commands = typer.Typer(help="Turn another benchmark's tasks into problem folders.", no_args_is_help=True)


class Require(StrEnum):
    KERNEL = "kernel"
    NOTHING = "nothing"
    NO_TORCH = "no-torch"


@commands.command()
def kernelbench(
    checkout: Annotated[Path, typer.Argument(metavar="PATH", help="A checkout. Its Python is run.")],
    directory: Annotated[Path, typer.Option("--in", help="Where to write the folders.")],
    only: Annotated[
        list[str] | None, typer.Option("--task", help="A level and a number, such as 1.19. By default, all.")
    ] = None,
    require: Annotated[Require, typer.Option(help="What an answer must do itself.")] = Require.KERNEL,
    second_batch: Annotated[
        bool, typer.Option("--second-batch", help="Add a case with a smaller batch size.")
    ] = False,
    tf32: Annotated[
        bool, typer.Option("--tf32", help="Admit TF32 in matrix products, and time PyTorch with it.")
    ] = False,
    screen: Annotated[
        bool, typer.Option("--screen", help="Run each task, and report if zeros or a copy would pass.")
    ] = False,
) -> None:
    """Import KernelBench's levels 1 and 2, made stricter. Exits 1 if no task could be imported."""
    from grader.kernelbench import importer
    from grader.kernelbench.survey import TaskError

    tasks = {"{}.{}".format(*importer.numbers_of(path)): path for path in importer.find_tasks(checkout)}
    if not tasks or not (checkout / "LICENSE").is_file():
        raise typer.BadParameter("it must hold LICENSE and KernelBench/level1 or level2", param_hint="PATH")
    if unknown := set(only or ()) - set(tasks):
        raise typer.BadParameter(f"there is no task {min(unknown)}", param_hint="--task")
    try:
        directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise typer.BadParameter(f"{error.filename}: {error.strerror}", param_hint="--in") from None

    chosen, imported = list(dict.fromkeys(only or tasks)), 0
    for name in chosen:
        try:
            problem = importer.import_task(
                tasks[name], directory, importer.Options(require.value, second_batch, tf32)
            )
        except TaskError as error:
            say(f"Left out {name}, {tasks[name].name}: {error}", "red")
            continue

        imported += 1
        try:
            if screen and (idle := importer.idle_answers(problem)):
                say(f"{problem.slug} is passed by {' and by '.join(idle)}.", "yellow")
        except RuntimeError as error:
            say(f"{problem.slug} could not be screened: {error}", "yellow")

    say(f"Imported {imported} of {len(chosen)} tasks into {directory}.", "bold")
    raise typer.Exit(ExitCode.SUCCESS if imported else ExitCode.NOT_ACCEPTED)
