"""This workflow's locks, among those of any other Snakemake workflow in the same folder.

Snakemake's locks are lists of files, which outlive a killed run. Ours begin with a mark, and the run
holds the kernel's lock on them, which ends with it.
"""

import fcntl
import uuid
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TextIO

_MARK = "# held by Gatewright"


class Locks:
    """`state` is always Snakemake's folder, .snakemake."""

    def __init__(self) -> None:
        self._held: list[TextIO] = []

    def take(self, state: Path, kind: str, files: Iterable[str]) -> None:
        (state / "locks").mkdir(exist_ok=True)
        lock = (state / "locks" / f"{uuid.uuid4().int}.{kind}.lock").open("x")
        self._held.append(lock)
        with suppress(OSError):  # on a file system without locks, no run is ever taken for dead
            fcntl.flock(lock, fcntl.LOCK_EX)
        print(_MARK, *files, sep="\n", file=lock, flush=True)

    def release(self) -> None:
        while self._held:
            with self._held.pop() as lock:
                Path(lock.name).unlink(missing_ok=True)

    @staticmethod
    def clear_dead(state: Path) -> None:
        for path in state.glob("locks/*.lock"):
            with suppress(OSError), path.open("r+", errors="replace") as lock:
                if lock.readline().strip() == _MARK:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    path.unlink()
