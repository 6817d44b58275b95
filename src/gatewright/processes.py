"""Ending a command, and every process that it started, when it is told to stop."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

TERMINATED = 128 + signal.SIGTERM
_GRACE_SECONDS = 5
_SUPERVISOR_GRACE_SECONDS = 60
_supervisors: list[int] = []


def stop_signals() -> list[signal.Signals]:
    """The signals that end a command. `nohup` has SIGHUP ignored, and so it stays."""
    return [each for each in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(each) != signal.SIG_IGN]


@contextmanager
def ending_on_signals() -> Iterator[None]:
    """On a stop signal, end all descendants and leave the block by SystemExit(143), so that it cleans up."""
    owner, stopped = os.getpid(), threading.Event()

    def stop(*_: Any) -> None:
        if os.getpid() != owner:  # a forked worker, whose parent cleans up
            os._exit(TERMINATED)
        if not stopped.is_set():
            stopped.set()
            end_descendants()
            # Leaving a thread pool waits for its threads, which may compute for minutes yet.
            deadline = threading.Timer(2 * _GRACE_SECONDS, os._exit, [TERMINATED])
            deadline.daemon = True
            deadline.start()
            raise SystemExit(TERMINATED)

    is_main = threading.current_thread() is threading.main_thread()
    earlier = {each: signal.signal(each, stop) for each in stop_signals()} if is_main else {}
    try:
        yield
    finally:
        if stopped.is_set():
            end_descendants()  # any that was just starting
            raise SystemExit(TERMINATED)  # in place of the failures of the tools that were ended
        for each, handler in earlier.items():
            signal.signal(each, handler)


@contextmanager
def supervising(command: Sequence[str]) -> Iterator[subprocess.Popen[bytes]]:
    """Start a process that has jobs of its own to cancel. It is told to stop first, and given time."""
    with subprocess.Popen(command) as process:
        _supervisors.append(process.pid)
        try:
            yield process
        finally:
            _supervisors.remove(process.pid)


def end_descendants() -> None:
    """End every process below this one, and let it start no more."""
    import psutil

    sys.addaudithook(_refuse_new_processes)
    found = psutil.Process().children(recursive=True)
    supervisors = [process for process in found if process.pid in _supervisors]
    _send(supervisors, signal.SIGTERM)
    _wait(supervisors, _SUPERVISOR_GRACE_SECONDS)
    # All are halted first, or one could start a child and leave it an orphan.
    _send(found, signal.SIGSTOP)
    while new := [process for process in psutil.Process().children(recursive=True) if process not in found]:
        _send(new, signal.SIGSTOP)
        found += new
    _send(found, signal.SIGTERM)
    _send(found, signal.SIGCONT)
    _wait(found, _GRACE_SECONDS)
    _send(found, signal.SIGKILL)


def _refuse_new_processes(event: str, _: Any) -> None:
    if event in ("subprocess.Popen", "os.system", "os.fork", "os.posix_spawn"):
        raise InterruptedError("The command is stopping")


def _send(processes: list[Any], number: signal.Signals) -> None:
    import psutil

    for process in processes:
        with suppress(psutil.Error):
            process.send_signal(number)


def _wait(processes: list[Any], seconds: float) -> None:
    """psutil's own wait would take a child's exit status, and `subprocess` would then report success."""
    import psutil

    deadline = time.monotonic() + seconds
    for process in processes:
        with suppress(psutil.Error):
            while process.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
                time.sleep(0.02)
