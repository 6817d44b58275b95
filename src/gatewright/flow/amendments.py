"""Changes to Snakemake 9.27's internals, which is why its version is pinned."""

import shlex
import sys
from typing import Any

from snakemake.persistence import PersistenceBase
from snakemake.script import PythonScript, ScriptBase
from snakemake_interface_executor_plugins.executors.real import RealExecutor

_format_job = RealExecutor.format_job_exec


def amend_snakemake() -> None:
    amendments = [
        # It leaves Python's path unquoted, so jobs would not start from a folder with a space.
        (PythonScript, "_execute_cmd", _execute_script),
        (RealExecutor, "format_job_exec", _format_quoted_job),
        # It imports pandas on every start in case a parameter is a table, which none is.
        (PersistenceBase, "_serialize_param_pandas", PersistenceBase._serialize_param_builtin),
    ]
    for owner, name, replacement in amendments:
        setattr(owner, name, replacement)


def _execute_script(script: PythonScript, command: str, **options: Any) -> Any:
    return ScriptBase._execute_cmd(script, command.replace("{py_exec}", "{py_exec:q}"), **options)


def _format_quoted_job(executor: RealExecutor, job: Any) -> str:
    start = " -m snakemake "
    return _format_job(executor, job).replace(sys.executable + start, shlex.quote(sys.executable) + start)
