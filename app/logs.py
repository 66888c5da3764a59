"""One log, on standard error, for our own events and for the libraries' warnings."""

import logging
import sys

import structlog
from structlog.stdlib import ProcessorFormatter
from structlog.typing import Processor

from app.settings import SettingsError, load_settings


def configure_logging() -> None:
    common: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
    ]
    rendering = _as_json() if _wants_json() else _for_a_console()

    # This logger writes a line in one piece, and `serve` shares its standard error with its worker.
    structlog.configure(
        processors=[*common, *rendering], logger_factory=lambda *_: structlog.WriteLogger(sys.stderr)
    )

    handler = logging.StreamHandler()
    handler.setFormatter(
        ProcessorFormatter(
            foreign_pre_chain=[*common, structlog.stdlib.add_logger_name],
            processors=[ProcessorFormatter.remove_processors_meta, *rendering],
        )
    )
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.captureWarnings(True)


def _wants_json() -> bool:
    """Bad settings are left for the commands that need them to report."""
    try:
        return load_settings().log_format == "json"
    except (SettingsError, OSError, UnicodeError):
        return False


def _as_json() -> list[Processor]:
    return [structlog.processors.format_exc_info, structlog.processors.JSONRenderer()]


def _for_a_console() -> list[Processor]:
    # Values are quoted, so they hold no escape codes, and a plain traceback shows no local variables.
    renderer = structlog.dev.ConsoleRenderer(
        colors=sys.stderr.isatty(), repr_native_str=True, exception_formatter=structlog.dev.plain_traceback
    )
    return [renderer]
