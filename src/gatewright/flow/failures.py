"""Turns Snakemake's account of a failure into the one message that the user can act on."""

import logging
import re
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from gatewright.config import unknown_name
from gatewright.errors import plain_message
from gatewright.flow.job import EXPLAINED_FAILURE
from gatewright.report.logs import recorded_error


class PlainFailures(logging.Filter):
    """A filter for Snakemake's logger. The failures of jobs are kept back for `summary`, to come last."""

    def __init__(self, targets: Callable[[], Iterable[str]]) -> None:
        super().__init__()
        self._targets = targets
        self._failures: dict[str, str] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        error = sys.exception()
        if record.levelno < logging.ERROR:
            return True
        if isinstance(error, Exception) and (message := plain_message(error)):
            record.msg = f"Error: {message}"
        elif "Directory cannot be locked" in str(record.msg):
            record.msg = (
                "Error: The folder cannot be locked: another workflow is using the same files. Wait for it, "
                "or delete .snakemake/locks if no workflow is running here."
            )
        elif unknown := re.search(r"No rule to produce ([\w-]+) ", str(record.msg)):
            record.msg = f"Error: {unknown_name('target', unknown[1], self._targets())}"
        elif getattr(record, "event", None) == "job_error":
            for log in getattr(record, "log", []):
                if message := recorded_error(log):
                    self._failures[log] = message
                    return False
        elif self._failures and "At least one job did not complete" in str(record.msg):
            return False
        # The job's own message says more than the command line of its script.
        return f"non-zero exit status {EXPLAINED_FAILURE}." not in str(record.msg)

    def summary(self, workdir: Path) -> str:
        failures = self._failures.items()
        return "".join(f"\nError: {message}\nLog: {workdir / log}\n" for log, message in failures)
