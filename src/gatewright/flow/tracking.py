"""What each job was made from and what it wrote, by content.

The first says when a job must run again. The second keeps it from deleting a file of the user's, as
Snakemake removes a job's outputs, whole folders too, before it starts.
"""

import os
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from gatewright.files import digest
from gatewright.flow.contents import Contents
from gatewright.flow.sources import PACKAGE, functions_in, source_files
from gatewright.outputs import WORK, OutputFolder
from gatewright.records import Record

IN_PLACE = "in_place"
"""The flag of an output that its job guards and updates itself, and that Snakemake must not remove."""
_STATE = Path("results", WORK)
_REMEDY = "Move it away, then give the same command again."


class Origin(Record):
    """The checksums of a job's code and inputs when it started."""

    code: str
    inputs: dict[str, str]


class Tracker:
    """Its jobs are Snakemake's.

    `programs` are the user's own tools. `rewrites` gives, for a rule and from its wildcards, what it
    replaces besides its outputs.
    """

    def __init__(self, programs: Iterable[str], rewrites: Mapping[str, Callable[[Any], list[str]]]) -> None:
        self._programs = [Path(found) for program in programs if (found := shutil.which(program))]
        self._rewrites = rewrites
        self._contents = Contents(Path(".snakemake", "contents.json"))
        self._code_checksums: dict[Path, str] = {}
        self._started: dict[Any, Origin] = {}
        self._has_checked_plan = False
        self._replaced = Path("results", "replaced", time.strftime("%Y-%m-%d_%H-%M-%S"))

    def changed_inputs(self, job: Any) -> list[str]:
        """An intermediate file that was deleted has not changed."""
        recorded = origin.inputs if (origin := self._recorded(job)) else {}
        present = [path for path in job.input if path in recorded and os.path.exists(path)]
        return [path for path in present if recorded[path] != self._contents.checksum(Path(path))]

    def outputs_of_other_code(self, job: Any) -> list[str]:
        """Those made by code that has changed since, or of which it is not known how they were made."""
        origin = self._recorded(job)
        present = [output for output in job.output if os.path.exists(output)]
        if origin is None or not all(map(job.dag.workflow.persistence.metadata, present)):
            return present
        return [] if origin.code == self._code(job) else list(job.output)

    def start(self, job: Any) -> None:
        if not job.dag.workflow.touch:
            self._make_way(job)
        if job.output:
            inputs = {str(path): self._contents.checksum(Path(path)) for path in job.input}
            self._started[job] = Origin(code=self._code(job), inputs=inputs)
            _origin_file(job).unlink(missing_ok=True)

    def finish(self, job: Any) -> None:
        if job in self._started:
            self._started.pop(job).save(_origin_file(job))
        if not job.dag.workflow.touch:
            for output in self._written(job):
                _guard(output).adopt(output)

    def save(self) -> None:
        self._contents.save()

    def _make_way(self, job: Any) -> None:
        """Refuse if the job would delete a user's file. The first job asks for all, to refuse early."""
        for each in [job] if self._has_checked_plan else job.dag.needrun_jobs():
            for output in self._written(each):
                if (guard := _guard(output)).has_listing:
                    guard.check_all_under(output)
        self._has_checked_plan = True
        for output in self._written(job):
            guard = _guard(output)
            if os.path.lexists(output) and not guard.has_listing:
                kept = self._replaced / Path(output).relative_to(Path(output).anchor)
                kept.parent.mkdir(parents=True, exist_ok=True)
                shutil.move(output, kept)
                print(f"No finished job is known to have written {output}. It is now {kept}", file=sys.stderr)
            guard.forget()

    def _written(self, job: Any) -> list[str]:
        replaced = [str(output) for output in job.output if IN_PLACE not in output.flags]
        further = self._rewrites.get(job.rule.name)
        return replaced + further(job.wildcards) if further else replaced

    def _recorded(self, job: Any) -> Origin | None:
        return Origin.load(_origin_file(job)) if job.output and _origin_file(job).is_file() else None

    def _code(self, job: Any) -> str:
        inputs = [Path(path) for path in job.input]
        scripts = {path for path in inputs if path.suffix == ".py" and path.is_file()}
        if job.rule.is_script:
            scripts.add(Path(str(job.rule.basedir), str(job.rule.script)).resolve())
        # The user's Python lies beside the user's other Python, or beside custom RTL.
        folders = {path.parent for path in inputs if path.suffix in (".py", ".sv", ".v")}
        modules = functions_in(repr(list(job.non_derived_params)))
        files = source_files(frozenset(scripts), modules, frozenset(folders))
        if PACKAGE / "eda" / "tools.py" in files:
            files = files + self._programs
        for file in files:
            if file not in self._code_checksums:
                self._code_checksums[file] = self._contents.checksum(file)
        return digest(*sorted(self._code_checksums[file] for file in files))


def _guard(output: str) -> OutputFolder:
    return OutputFolder(Path(), _STATE / digest(os.fsencode(output)), _REMEDY)


def _origin_file(job: Any) -> Path:
    return _guard(job.output[0]).work / "origin.json"
