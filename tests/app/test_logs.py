import json
import os
import subprocess
import sys

PROGRAM = r"""
import logging, warnings, structlog
from app.logs import configure_logging

configure_logging()
with structlog.contextvars.bound_contextvars(submission="5f0c"):
    structlog.get_logger().info("claimed", user="a\n\ud800")
    logging.getLogger("celery").info("left out")
    warnings.warn("careful")
    try:
        1 / 0
    except ZeroDivisionError:
        logging.getLogger("grader").exception("broke in case %d", 3)
"""


def logged(log_format):
    environment = os.environ | {"KERNELGRADE_LOG_FORMAT": log_format}
    command = [sys.executable, "-c", PROGRAM]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stderr


def test_every_line_is_json_with_the_submissions_id():
    ours, warning, theirs = lines = list(map(json.loads, logged("json").splitlines()))

    assert [(line["submission"], "timestamp" in line) for line in lines] == [("5f0c", True)] * 3
    assert (ours["event"], ours["level"], warning["level"]) == ("claimed", "info", "warning")
    assert (theirs["event"], theirs["logger"]) == ("broke in case 3", "grader")
    assert "ZeroDivisionError" in theirs["exception"]


def test_the_console_shows_the_id_too():
    log = logged("console")

    assert log.count("submission='5f0c'") == 3
    assert "ZeroDivisionError" in log
