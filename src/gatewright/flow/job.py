"""What runs inside a job: its log, its tools and the function that its rule names."""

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

from gatewright.errors import is_full_disk, plain_message
from gatewright.loading import load_function
from gatewright.processes import ending_on_signals
from gatewright.report.logs import ERROR_MARK, USAGE_MARK

EXPLAINED_FAILURE = 3
"""The exit status of a job that has recorded why it failed."""
_WHOLE_NUMBERS = (int, "int", int | None, "int | None")


def call(snakemake: Any) -> None:
    """Run the job, with its output in the rule's log, and record a failure or what was used.

    Gatewright's warnings also reach the console. On a terminal `sys.stderr` stays there, for progress bars.
    """
    for tool, path in snakemake.config.get("tools", {}).items():
        if path:
            os.environ[f"GATEWRIGHT_{tool.upper()}"] = os.path.expanduser(path)
    started, console = time.monotonic(), os.fdopen(os.dup(2), "w", buffering=1)
    if sys.stderr.isatty():
        sys.stderr = console
    try:
        with _logging_to(snakemake.log[0], console) as log:
            try:
                with ending_on_signals():
                    _call_function(snakemake)
            except Exception as error:
                if is_full_disk(error):
                    raise
                if not (message := plain_message(error)):
                    traceback.print_exc(file=log)
                    message = f"{type(error).__name__}: {error}"
                log.write(f"{ERROR_MARK}{message}\n")
                raise SystemExit(EXPLAINED_FAILURE) from None
            log.write(f"{USAGE_MARK}{json.dumps(_usage(snakemake, time.monotonic() - started))}\n")
    except OSError as error:  # the log cannot take this one
        print(f"Error: {plain_message(error)}", file=console)
        raise SystemExit(EXPLAINED_FAILURE) from None


@contextmanager
def _logging_to(path: str, console: TextIO) -> Iterator[TextIO]:
    with open(path, "w", encoding="utf-8", buffering=1) as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
        sys.stdout = log
        logging.basicConfig(stream=log, format="%(asctime)s %(name)s: %(message)s")
        logging.captureWarnings(True)
        warnings = logging.StreamHandler(console)
        warnings.setLevel(logging.WARNING)
        logging.getLogger("gatewright").addHandler(warnings)
        logging.getLogger("gatewright").setLevel(logging.INFO)
        try:
            yield log
        finally:
            sys.stdout = sys.__stdout__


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


def _call_function(snakemake: Any) -> None:
    """Run the function that a rule's first parameter names, as "module:function".

    Its keyword arguments are the rule's named inputs and outputs, each a Path or a list of Paths, and its
    named parameters. It also gets `threads` and those wildcards that its signature names, as numbers where
    it annotates them so. Python files among the inputs can be imported.
    """
    sys.path += [os.path.dirname(path) for path in snakemake.input if path.endswith(".py")]
    function = load_function(snakemake.params[0])
    offered = dict(snakemake.wildcards.items(), threads=snakemake.threads)
    arguments = {
        name: int(offered[name]) if parameter.annotation in _WHOLE_NUMBERS else offered[name]
        for name, parameter in inspect.signature(function).parameters.items()
        if name in offered
    }
    for name, paths in [*snakemake.input.items(), *snakemake.output.items()]:
        arguments[name] = Path(paths) if isinstance(paths, str) else [Path(path) for path in paths]
    function(**arguments | dict(snakemake.params.items()))
