"""What every workflow script wraps its work in:

with job(snakemake):
    do_something(snakemake.input.model, **snakemake.params.settings)
"""

import errno
import inspect
import json
import logging
import os
import resource
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from gatewright.errors import GatewrightError
from gatewright.loading import load_function

# The exit status of a job that has recorded why it failed.
EXPLAINED_FAILURE = 3
_ERROR_MARK = "\n=== error ===\n"
_USAGE_MARK = "\n=== usage ===\n"


@contextmanager
def job(snakemake: Any) -> Iterator[None]:
    """Send output to the rule's log, export the config's tools, and record a failure or what was used.

    On a terminal `sys.stderr` stays there, so that progress bars show.
    """
    for tool, path in snakemake.config.get("tools", {}).items():
        if path:
            os.environ[f"GATEWRIGHT_{tool.upper()}"] = os.path.expanduser(path)
    started, console = time.monotonic(), os.fdopen(os.dup(2), "w", buffering=1)
    if sys.stderr.isatty():
        sys.stderr = console
    try:
        with _logging_to(snakemake.log[0]) as log:
            try:
                yield
            except Exception as error:
                if _is_full_disk(error):
                    raise
                message = str(error) if isinstance(error, GatewrightError) else traceback.format_exc()
                log.write(f"{_ERROR_MARK}{message}\n")
                raise SystemExit(EXPLAINED_FAILURE) from None
            log.write(f"{_USAGE_MARK}{json.dumps(_usage(snakemake, time.monotonic() - started))}\n")
    except OSError as error:
        if not _is_full_disk(error):
            raise
        # The log may have no room for this.
        print(f"Error: {error}. Free some space, then give the same command again.", file=console)
        raise SystemExit(EXPLAINED_FAILURE) from None


def recorded_error(log: str | Path) -> str | None:
    """The message with which a job ended its log, if it did."""
    return _after(_ERROR_MARK, log)


def recorded_usage(log: str | Path) -> dict[str, Any] | None:
    """What a finished job took: its rule, threads, seconds, cpu_seconds and its largest process's mem_mb."""
    text = _after(_USAGE_MARK, log)
    # Libraries may print more as the process ends.
    return json.loads(text.splitlines()[0]) if text else None


@contextmanager
def _logging_to(path: str) -> Iterator[TextIO]:
    with open(path, "w", encoding="utf-8", buffering=1) as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
        sys.stdout = log
        logging.basicConfig(stream=log, format="%(asctime)s %(name)s: %(message)s")
        logging.getLogger("gatewright").setLevel(logging.INFO)
        logging.captureWarnings(True)
        try:
            yield log
        finally:
            sys.stdout = sys.__stdout__


def _is_full_disk(error: Exception) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def _usage(snakemake: Any, seconds: float) -> dict[str, Any]:
    # Snakemake's benchmark files sample every 30 s, and so miss short-lived tools.
    used = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    return {
        "rule": snakemake.rule,
        "threads": snakemake.threads,
        "seconds": round(seconds, 1),
        "cpu_seconds": round(sum(each.ru_utime + each.ru_stime for each in used), 1),
        "mem_mb": max(each.ru_maxrss for each in used) // 1024,
    }


def _after(mark: str, log: str | Path) -> str | None:
    if not os.path.isfile(log):
        return None
    _, found, text = Path(log).read_text(encoding="utf-8", errors="replace").rpartition(mark)
    return text.strip() if found else None


def call(snakemake: Any) -> None:
    """Run the function that a rule's first parameter names, as "module:function".

    Its keyword arguments are the rule's named inputs and outputs, each a Path or a list of Paths, and its
    named parameters. It also gets those of the wildcards, and `threads`, that its signature names.
    """
    with job(snakemake):
        function = load_function(snakemake.params[0])
        wanted = inspect.signature(function).parameters
        offered = dict(snakemake.wildcards.items(), threads=snakemake.threads)
        arguments = {name: value for name, value in offered.items() if name in wanted}
        for name, paths in [*snakemake.input.items(), *snakemake.output.items()]:
            arguments[name] = Path(paths) if isinstance(paths, str) else [Path(path) for path in paths]
        function(**arguments, **dict(snakemake.params.items()))
