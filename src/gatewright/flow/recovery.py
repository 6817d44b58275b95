"""Going on after a run that was killed outright."""

import fcntl
import shutil
from contextlib import suppress
from pathlib import Path
from typing import IO


def clear_dead_locks(state: Path) -> IO[str]:
    """Remove the locks in Snakemake's folder `state` if no run is alive there. Keep the result open.

    Snakemake's locks are files, which outlive a killed run. The kernel's lock on the result does not.
    """
    state.mkdir(exist_ok=True)
    running = (state / "running").open("a+")
    # Where the file system has no locks, Snakemake's stay in charge.
    with suppress(OSError):
        with suppress(BlockingIOError):
            fcntl.flock(running, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(state / "locks", ignore_errors=True)
        fcntl.flock(running, fcntl.LOCK_SH)
    return running
