"""common.smk and the Snakefile's targets, on a two-step experiment in a wheel's layout."""

import os
import re
import shutil
import subprocess
import sys

import pytest

import gatewright as package
from gatewright.job import recorded_usage
from gatewright.paths import ROOT

RULES = """
DEMO, DEMO_DIR = experiment("demo")

rule demo_measure:
    output: f"{DEMO_DIR}/measured.txt"
    log: f"{DEMO_DIR}/logs/measure.log"
    params: frames=DEMO["frames"]
    script: "../scripts/demo.py"

inputs = {"measured": f"{DEMO_DIR}/measured.txt"}
add_tables("demo", "gatewright.demo:tables", inputs, params={"unit": DEMO["unit"]})
"""
SCRIPT = """
from gatewright.job import job
from gatewright.demo import measure

with job(snakemake):
    measure(snakemake.params.frames, snakemake.output[0])
"""
MODULE = """
import os
from gatewright.errors import GatewrightError
from gatewright.files import write_text
from gatewright.report.metrics import Metric, write_metrics

def measure(frames, path):
    os.system("echo using $GATEWRIGHT_YOSYS")
    if not frames:
        raise GatewrightError("No frames. Ask for some.")
    write_text(path, str(frames))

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
    snakefile = re.sub(r'include: "(?!.*(common|report)).*', "", (ROOT / "Snakefile").read_text())
    snakefile = snakefile.replace('common.smk"', 'common.smk"\ninclude: "workflow/rules/demo.smk"')
    (share / "Snakefile").write_text(snakefile)
    (share / "workflow/rules/demo.smk").write_text(RULES)
    (share / "workflow/scripts/demo.py").write_text(SCRIPT)
    (share / "config/experiments").mkdir(exist_ok=True)
    (share / "config/experiments/demo.yaml").write_text("unit: a\nquick: {frames: 1}\npaper: {frames: 9}")
    (copy / "demo.py").write_text(MODULE)
    return copy


@pytest.fixture
def run(folder, installed):
    """`gatewright run`, through a Python whose own path has a space."""
    (folder / "venv").symlink_to(sys.prefix)

    def run(*arguments):
        return subprocess.run(
            [folder / "venv/bin/python", "-m", "gatewright", "run", *arguments],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": str(installed.parent)},
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )

    return run


def jobs(result):
    assert result.returncode == 0, result.stdout
    return set(re.findall(r"rule (demo_\w+):", result.stdout))


def test_only_what_depends_on_a_change_reruns(folder, installed, run):
    results = folder / "results/paper/demo"
    paper = ["--config", "scale=paper", "tools={yosys: /opt/yosys}"]
    assert jobs(run(*paper)) == {"demo_measure", "demo_tables"}
    assert "frames,9,a," in (results / "metrics.csv").read_text()
    assert (results / "logs/measure.log").read_text().startswith("using /opt/yosys\n")
    assert recorded_usage(results / "logs/measure.log")["mem_mb"] > 0

    with (installed / "cli.py").open("a") as unrelated:
        unrelated.write("# changed\n")
    assert jobs(run("demo", "-n", *paper, "demo={unit: b}")) == {"demo_tables"}

    with (installed / "files.py").open("a") as imported_indirectly:
        imported_indirectly.write("# changed\n")
    assert jobs(run("demo", "-n", *paper)) == {"demo_measure", "demo_tables"}

    assert jobs(run("tables", *paper, "demo={unit: c, frames: 2}")) == set()
    assert "frames,9,c," in (results / "metrics.csv").read_text()
    assert "<td>c</td>" in (results.parent / "report.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            ["--config", "demo={frames: 0}"],
            "Error: No frames. Ask for some.\nLog: results/quick/demo/logs/measure.log",
        ),
        (["--config", "dmeo={}"], "Error: Unknown setting `dmeo`. Did you mean `demo`?"),
        (["dmeo"], "Error: Unknown target `dmeo`. Did you mean `demo`?"),
    ],
)
def test_a_failure_is_one_message_without_a_traceback(run, arguments, message):
    result = run(*arguments)
    assert result.returncode == 1
    assert result.stdout.count(message) == 1
    assert "Traceback" not in result.stdout
    assert "CalledProcessError" not in result.stdout


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "gatewright", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "run experiments" in result.stdout
    assert not re.findall(r"\| +(numpy|torch|snakemake|pydantic|onnx)$", result.stderr, re.MULTILINE)
