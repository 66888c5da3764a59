"""`kernelgrade batch`: a service account's batches on a server."""

from contextlib import closing
from typing import Annotated

import typer

from app.cli.remote import DEFAULT_URL, Remote, ServerToken, ServerUrl
from app.cli.terminal import UsageError, say, say_table
from store.batches import Batch
from store.models import Status

commands = typer.Typer(help="List and cancel your batches on a server.", no_args_is_help=True)


@commands.command("list")
def list_batches(url: ServerUrl = DEFAULT_URL, token: ServerToken = "") -> None:
    """List your batches, the newest first."""
    with closing(Remote(url, token)) as remote:
        _show(remote.batches(), "You have no batch.")


@commands.command()
def cancel(
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", show_default=False)] = None,
    everything: Annotated[bool, typer.Option("--all", help="Every one that is not done.")] = False,
    url: ServerUrl = DEFAULT_URL,
    token: ServerToken = "",
) -> None:
    """End what is queued or running in these batches. The results so far stay."""
    if bool(ids) == everything:
        raise UsageError("Give either the batches' ids or --all.")

    with closing(Remote(url, token)) as remote:
        own = {batch.id: batch for batch in remote.batches()}
        if unknown := [each for each in ids or () if each not in own]:
            raise UsageError(f"You have no batch {unknown[0]!r}.")

        chosen = dict.fromkeys(ids or (batch.id for batch in own.values() if not batch.done))
        _show([remote.cancel_batch(own[each]) for each in chosen], "All your batches are done.")


def _show(batches: list[Batch], if_none: str) -> None:
    if not batches:
        say(if_none)
        return

    rows = [
        [
            batch.id,
            f"{batch.created_at:%Y-%m-%d %H:%M}",
            *(f"{batch.statuses.get(each, 0):,}" for each in Status),
        ]
        for batch in batches
    ]
    say_table(["id", "sent (UTC)", *Status], rows)
