"""One log, on standard error, for our own events and for the libraries' warnings."""

import logging
import sys

import structlog


def configure_logging() -> None:
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s [%(levelname)s] %(name)s: %(message)s")
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            # Values are quoted, so they hold no escape codes, and a plain traceback shows no local variables.
            structlog.dev.ConsoleRenderer(
                colors=sys.stderr.isatty(),
                repr_native_str=True,
                exception_formatter=structlog.dev.plain_traceback,
            ),
        ],
        logger_factory=lambda *_: structlog.PrintLogger(sys.stderr),
    )
