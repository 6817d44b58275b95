"""A two-step experiment in a wheel's layout."""

import os
import re
import shutil
import signal
import subprocess
import sys

import pytest

import gatewright as package
from gatewright.paths import ROOT

RULES = """
DEMO, DEMO_DIR = experiment("demo")

rule demo_measure:
    input: scene="scene.txt"
    output: path=f"{DEMO_DIR}/measured.txt", rtl=directory(f"{DEMO_DIR}/rtl")
    log: f"{DEMO_DIR}/logs/measure.log"
    params: "gatewright.demo:measure", frames=DEMO["frames"]
    script: JOB

inputs = {"measured": f"{DEMO_DIR}/measured.txt"}
add_tables("demo", "gatewright.demo:tables", inputs, params={"unit": DEMO["unit"]})
"""
MODULE = """
import os
import time
from gatewright.errors import GatewrightError
from gatewright.files import atomic_path, write_text
from gatewright.report.metrics import Metric, write_metrics

def measure(scene, frames, path, rtl):
    os.system("echo using $GATEWRIGHT_YOSYS")
    if not frames:
        raise GatewrightError("No frames. Ask for some.")
    if frames == 28:
        with atomic_path(path) as scratch, open("/dev/full", "wb", buffering=0) as full:
            scratch.write_text("2")
            full.write(b"8")
    while os.path.exists("hold"):
        write_text(path, "half")
        time.sleep(0.05)
    write_text(path, str(frames))
    write_text(rtl / "top.sv", scene.read_text())

def tables(folder, measured, unit):
    write_metrics([Metric("frames", int(measured.read_text()), unit, "software")], folder / "metrics.csv")
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "my project").mkdir()
    return tmp_path / "my project"


@pytest.fixture
def installed(folder):
    """A copy of the package whose only experiment is `demo`."""
    copy = folder / "site" / "gatewright"
    share = copy / "share"
    shutil.copytree(package.__path__[0], copy)
    for name in ("workflow", "config"):
        shutil.copytree(ROOT / name, share / name)
    snakefile = re.sub(r'include: "(?!.*(common|report|/data)).*', "", (ROOT / "Snakefile").read_text())
    snakefile = snakefile.replace('common.smk"', 'common.smk"\ninclude: "workflow/rules/demo.smk"')
    (share / "Snakefile").write_text(snakefile)
    (share / "workflow/rules/demo.smk").write_text(RULES)
    (folder / "scene.txt").write_text("day")
    (share / "config/experiments").mkdir(exist_ok=True)
    (share / "config/experiments/demo.yaml").write_text("unit: a\nquick: {frames: 1}\npaper: {frames: 9}")
    (copy / "demo.py").write_text(MODULE)
    return copy


@pytest.fixture
def start(folder, installed):
    """Start `gatewright run`, through a Python whose own path has a space."""
    (folder / "venv").symlink_to(sys.prefix)

    def start(*arguments):
        return subprocess.Popen(
            [folder / "venv/bin/python", "-m", "gatewright", "run", *arguments],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": str(installed.parent)},
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            # Under nohup, the child would ignore that signal too.
            preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
            start_new_session=True,
        )

    return start


@pytest.fixture
def run(start):
    def run(*arguments):
        process = start(*arguments)
        output, _ = process.communicate()
        return subprocess.CompletedProcess(arguments, process.returncode, output)

    return run
