"""What a command that was stopped needs besides its results, kept beside them until it ends."""

import secrets
from pathlib import Path

from pydantic import Field, ValidationError

from app.cli.terminal import UsageError
from grader.frozen import Frozen


class Plan(Frozen):
    secret: str = Field(default_factory=lambda: secrets.token_hex(16))
    """On this machine, a group's inputs are drawn from it."""

    versions: dict[str, str] = Field(default_factory=dict)
    """Of the problems, since a server no longer says that of one that has been withdrawn."""

    server: str | None = None
    sent: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """The digests of the entries of each batch that is not read to its end, by its idempotency key."""


def plan_file(results: Path) -> Path:
    return Path(f"{results}.unfinished")


def read_plan(results: Path) -> Plan:
    """Once the results are deleted nothing of it is wanted, but its batches must still be cancelled."""
    file = plan_file(results)
    try:
        plan = Plan.model_validate_json(file.read_bytes()) if file.is_file() else Plan()
    except ValidationError:
        raise UsageError(f"{file} is damaged. Delete it, and what has no result is graded again.") from None

    return plan if results.exists() else Plan(server=plan.server, sent=dict.fromkeys(plan.sent, ()))


def write_plan(results: Path, plan: Plan) -> None:
    draft = plan_file(results).with_suffix(".draft")
    draft.write_text(plan.model_dump_json())
    draft.replace(plan_file(results))
