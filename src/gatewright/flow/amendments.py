"""Every change to Snakemake's internals, which is why its version is pinned."""

import logging
import shlex
import signal
import sys
import time
from collections.abc import Callable
from functools import partialmethod
from typing import Any

import snakemake.api  # its other modules load only in the order that this one gives them
from snakemake.dag import DAG
from snakemake.executors.local import Executor
from snakemake.io import _IOFile, is_flagged
from snakemake.jobs import Job
from snakemake.persistence.file import FilePersistence
from snakemake.scheduling.job_scheduler import JobScheduler
from snakemake.script import PythonScript
from snakemake_interface_executor_plugins.executors.real import RealExecutor
from snakemake_interface_executor_plugins.executors.remote import RemoteExecutor

from gatewright.errors import GatewrightError
from gatewright.flow.locks import Locks
from gatewright.flow.tracking import IN_PLACE, Tracker
from gatewright.processes import end_descendants, stop_signals

VERSION = "9.27.2"
_REMEDY = f"Gatewright needs Snakemake {VERSION}: `pip install snakemake=={VERSION}`."


def amend(owner: type, name: str) -> Callable[[Callable[..., Any]], None]:
    """Replace a method. The decorated function takes the instance, the original method and its arguments."""

    def decorate(replacement: Callable[..., Any]) -> None:
        if snakemake.__version__ != VERSION:
            raise GatewrightError(f"This is Snakemake {snakemake.__version__}. {_REMEDY}")
        if not callable(original := getattr(owner, name, None)):
            raise GatewrightError(f"This Snakemake has no {owner.__name__}.{name}. {_REMEDY}")
        setattr(owner, name, partialmethod(replacement, original))

    return decorate


def amend_every_process() -> None:
    """For the process that schedules, and for those that run one job on a cluster."""

    # Snakemake leaves Python's path unquoted, so jobs would not start from a folder with a space.
    @amend(PythonScript, "_execute_cmd")
    def quote_for_script(script: Any, original: Any, command: str, **options: Any) -> Any:
        if "py_exec" in options:
            command = _replaced(command, "{py_exec}", "{py_exec:q}")
        return original(script, command, **options)

    @amend(RealExecutor, "format_job_exec")
    def quote_for_cluster(executor: Any, original: Any, job: Job) -> str:
        python = executor.get_python_executable()
        return _replaced(original(executor, job), f"{python} -m ", f"{shlex.quote(python)} -m ")

    @amend(_IOFile, "remove")
    async def spare_in_place(file: Any, original: Any, *arguments: Any, **options: Any) -> None:
        if not is_flagged(file, IN_PLACE):
            await original(file, *arguments, **options)

    # No date is heeded, so an input may even be from the future.
    @amend(DAG, "check_output_mtime")
    async def ignore_clock_skew(*_: Any) -> None:
        pass


def track_by_content(tracker: Tracker) -> None:
    """Have `tracker`, and no file's date, say which jobs are out of date."""

    @amend(_IOFile, "is_newer")
    async def never_newer(*_: Any) -> bool:
        return False

    @amend(Job, "outputs_older_than_script_or_notebook")
    async def outputs_of_other_code(job: Job, _: Any) -> Any:
        for output in tracker.outputs_of_other_code(job):
            yield output

    @amend(DAG, "update_needrun")
    async def mark_changed_inputs(dag: DAG, original: Any, *arguments: Any, **options: Any) -> None:
        for job in dag.jobs:
            if not dag.finished(job):
                dag.reason(job).updated_input.update(tracker.changed_inputs(job))
        await original(dag, *arguments, **options)
        tracker.save()

    @amend(DAG, "register_running")
    def note_start(dag: DAG, original: Any, jobs: Any) -> None:
        if not dag.workflow.dryrun:
            for group in jobs:
                for job in group if group.is_group() else [group]:
                    tracker.start(job)
        original(dag, jobs)

    @amend(Job, "postprocess")
    async def note_success(job: Job, original: Any, **options: Any) -> None:
        await original(job, **options)
        if not options.get("error"):
            tracker.finish(job)


def keep_to_own_locks() -> None:
    """Snakemake ends by deleting the locks of every workflow in the folder, and never clears dead ones."""
    locks = Locks()

    @amend(FilePersistence, "_read_locks")
    def clear_dead(persistence: Any, original: Any) -> Any:
        locks.clear_dead(persistence.path)
        return original(persistence)

    @amend(FilePersistence, "_write_locks")
    def take(persistence: Any, _: Any, kind: str, files: Any) -> None:
        locks.take(persistence.path, kind, files)

    @amend(FilePersistence, "_delete_locks")
    def release(*_: Any) -> None:
        locks.release()


def cancel_jobs_on_signals(logger: logging.Logger) -> None:
    """On SIGTERM Snakemake would wait for its jobs, and on SIGHUP abandon them."""

    def interrupt(*_: Any) -> None:
        for each in stop_signals():
            signal.signal(each, lambda *_: None)  # a second would cut the cancelling short
        # The jobs that are ended have not failed.
        logger.addFilter(lambda record: record.levelno < logging.ERROR)
        raise KeyboardInterrupt

    amend(JobScheduler, "exit_gracefully")(interrupt)
    for each in stop_signals():
        signal.signal(each, interrupt)

    @amend(Executor, "cancel")
    def end_local_jobs(executor: Executor, original: Any) -> None:
        if isinstance(sys.exception(), KeyboardInterrupt):
            end_descendants()
        original(executor)

    @amend(RemoteExecutor, "cancel")
    def cancel_all_cluster_jobs(executor: Any, original: Any) -> None:
        # Jobs are off the list of active ones while their status is being asked for.
        submitted = sum(not job.is_local for job in executor.workflow.scheduler.running)
        deadline = time.monotonic() + 10
        while len(executor.active_jobs) < submitted and time.monotonic() < deadline:
            time.sleep(0.1)
        original(executor)


def _replaced(command: str, old: str, new: str) -> str:
    if old not in command:
        raise GatewrightError(f"Snakemake's command `{command}` lacks `{old}`. {_REMEDY}")
    return command.replace(old, new)
