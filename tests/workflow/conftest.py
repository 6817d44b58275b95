import subprocess
import sys

import pytest


@pytest.fixture
def folder(tmp_path):
    """An empty working folder with a space in its path."""
    (tmp_path / "my project").mkdir()
    return tmp_path / "my project"


@pytest.fixture
def gatewright(folder):
    """Runs the command in `folder`; `.stdout` has both streams."""

    def run(*arguments):
        command = [sys.executable, "-m", "gatewright", *map(str, arguments)]
        return subprocess.run(
            command, cwd=folder, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )

    return run
