"""Runs that are killed, overlap or fill the disk."""

import os
import signal
import time

MEASURED = "results/quick/demo/measured.txt"


def test_a_live_run_is_left_alone_and_a_killed_one_is_finished(folder, start, run):
    (folder / "hold").touch()
    first = start()
    try:
        while not (folder / MEASURED).exists():
            assert first.poll() is None, first.stdout.read()
            time.sleep(0.05)
        assert "cannot be locked" in run().stdout
    finally:
        os.killpg(first.pid, signal.SIGKILL)
        first.communicate()
    (folder / "hold").unlink()
    assert (folder / MEASURED).read_text() == "half"

    again = run()
    assert again.returncode == 0, again.stdout
    assert "frames,1," in (folder / "results/quick/demo/metrics.csv").read_text()


def test_a_full_disk_is_named_and_leaves_no_output(folder, run):
    result = run("--config", "demo={frames: 28}")
    assert result.returncode == 1
    assert "No space left on device. Free some space" in result.stdout
    assert "Traceback" not in result.stdout
    assert [path.name for path in (folder / MEASURED).parent.iterdir()] == ["logs"]
