"""What every workflow script wraps its work in:

with job(snakemake):
    do_something(snakemake.input.model, **snakemake.params.settings)
"""

import logging
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gatewright.errors import GatewrightError

# The exit status of a job that has recorded why it failed.
EXPLAINED_FAILURE = 3
_ERROR_MARK = "\n=== error ===\n"


@contextmanager
def job(snakemake: Any) -> Iterator[None]:
    """Send output to the rule's log, export the config's tools, and record a failure for the user.

    On a terminal `sys.stderr` stays there, so that progress bars show.
    """
    for tool, path in snakemake.config.get("tools", {}).items():
        if path:
            os.environ[f"GATEWRIGHT_{tool.upper()}"] = os.path.expanduser(path)
    if sys.stderr.isatty():
        sys.stderr = os.fdopen(os.dup(2), "w")
    with open(snakemake.log[0], "w", encoding="utf-8", buffering=1) as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
        sys.stdout = log
        logging.basicConfig(stream=log, format="%(asctime)s %(name)s: %(message)s")
        logging.getLogger("gatewright").setLevel(logging.INFO)
        logging.captureWarnings(True)
        try:
            yield
        except Exception as error:
            message = str(error) if isinstance(error, GatewrightError) else traceback.format_exc()
            log.write(f"{_ERROR_MARK}{message}\n")
            raise SystemExit(EXPLAINED_FAILURE) from None
        finally:
            sys.stdout = sys.__stdout__


def recorded_error(log: str | Path) -> str | None:
    """The message with which a job ended its log, if it did."""
    if not os.path.isfile(log):
        return None
    _, mark, message = Path(log).read_text(encoding="utf-8", errors="replace").rpartition(_ERROR_MARK)
    return message.strip() if mark else None
