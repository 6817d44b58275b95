"""How any command ends."""

import errno
import subprocess
import sys

import psutil
import pytest

from gatewright.cli import main
from gatewright.commands import run

BUSY = """
import subprocess
from concurrent.futures import ThreadPoolExecutor
from gatewright.cli import main
from gatewright.commands import run

def work(arguments):
    try:
        with ThreadPoolExecutor(1) as pool:
            jobs = [pool.submit(subprocess.run, "sleep 100 & echo $!; wait", shell=True) for _ in range(3)]
            jobs[0].result()
    finally:
        print("cleaned up")

run.run = work
main(["run"])
"""


@pytest.mark.fast
@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (PermissionError(errno.EACCES, "Permission denied", "x.npy"), 1, "x.npy: Permission denied."),
        (OSError(errno.ENOSPC, "No space left on device"), 1, "No space left on device. Free some space"),
        (MemoryError(), 1, "Memory ran out"),
        (ValueError("odd"), 70, "ValueError: odd"),
    ],
)
def test_a_failure_is_a_message(monkeypatch, capsys, error, status, message):
    def fail(arguments):
        raise error

    monkeypatch.setattr(run, "run", fail)
    monkeypatch.delenv("GATEWRIGHT_TRACEBACK", raising=False)
    assert main(["run"]) == status
    assert message in capsys.readouterr().err


def test_sigterm_ends_grandchildren_and_starts_no_queued_tool():
    with subprocess.Popen([sys.executable, "-c", BUSY], stdout=subprocess.PIPE, text=True) as command:
        grandchild = psutil.Process(int(command.stdout.readline()))
        command.terminate()
        assert command.stdout.read() == "cleaned up\n"
    assert command.returncode == 143
    assert not grandchild.is_running() or grandchild.status() == psutil.STATUS_ZOMBIE
