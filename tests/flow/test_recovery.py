"""Runs that are killed, overlap or fill the disk."""

import os
import signal
import time

import psutil
import pytest

MEASURED = "results/quick/demo/measured.txt"


def held(folder, start):
    """A run whose first job has started, and goes on until the file `hold` is deleted."""
    (folder / "hold").touch()
    process = start()
    while not (folder / MEASURED).exists():
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.05)
    return process


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_the_jobs_and_frees_the_folder(folder, start, number):
    process = held(folder, start)
    descendants = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(number)
    output, _ = process.communicate(timeout=50)
    assert process.returncode == 143
    assert "Traceback" not in output and "Error" not in output
    assert not [each for each in descendants if each.is_running() and each.status() != "zombie"]
    assert not list(folder.glob(".snakemake/locks/*"))


def test_a_live_run_is_left_alone_and_a_killed_one_is_finished(folder, start, run):
    foreign = folder / ".snakemake/locks/0.output.lock"
    foreign.parent.mkdir(parents=True)
    foreign.write_text("another/workflow.txt\n")
    first = held(folder, start)
    try:
        assert "cannot be locked" in run().stdout
    finally:
        os.killpg(first.pid, signal.SIGKILL)
        first.communicate()
    (folder / "hold").unlink()
    assert (folder / MEASURED).read_text() == "half"

    again = run()
    assert again.returncode == 0, again.stdout
    assert "frames,1," in (folder / "results/quick/demo/metrics.csv").read_text()
    assert list(foreign.parent.iterdir()) == [foreign]
    assert [path.read_text() for path in folder.glob(f"results/replaced/*/{MEASURED}")] == ["half"]


def test_a_full_disk_is_named_and_leaves_no_output(folder, run):
    result = run("--config", "demo={frames: 28}")
    assert result.returncode == 1
    assert "No space left on device. Free some space" in result.stdout
    assert "Traceback" not in result.stdout
    assert [path.name for path in (folder / MEASURED).parent.iterdir()] == ["logs"]
