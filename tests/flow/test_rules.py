"""common.smk and the Snakefile's targets."""

import os
import re
import subprocess
import sys

import pytest

from gatewright.config import read_yaml
from gatewright.paths import ROOT
from gatewright.report.logs import recorded_usage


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
    assert jobs(run(*paper)) == {"demo_measure", "demo_tables"}


def test_content_and_not_the_date_reruns_a_job_which_deletes_no_file_of_the_user(folder, installed, run):
    scene, rtl = folder / "scene.txt", folder / "results/quick/demo/rtl"
    assert jobs(run("demo"))
    for touched in (scene, installed / "share/workflow/scripts/job.py", rtl.parent / "measured.txt"):
        os.utime(touched, (4e9, 4e9))
    assert jobs(run("demo")) == set()

    scene.write_text("fog")
    os.utime(scene, (1, 1))
    (rtl / "notes.txt").write_text("mine")
    refused = run("demo")
    assert refused.returncode == 1 and "Traceback" not in refused.stdout
    assert "Error: results/quick/demo/rtl/notes.txt is not from an earlier run" in refused.stdout
    (rtl / "notes.txt").unlink()
    assert "demo_measure" in jobs(run("demo"))
    assert (rtl / "top.sv").read_text() == "fog"
    assert not (folder / "results/replaced").exists()


def test_a_folder_of_the_user_in_the_place_of_a_data_set_is_kept(folder, run):
    photo = folder / "data/suim/mine.jpg"
    photo.parent.mkdir(parents=True)
    photo.write_text("mine")
    result = run("data/suim")
    assert result.returncode == 1
    assert "data/suim/mine.jpg is not from an earlier run" in result.stdout
    assert photo.read_text() == "mine"


def test_the_offline_recipe_covers_every_data_set_and_model(folder, installed, run):
    assert "gatewright run downloads" in (ROOT / "docs/guide/clusters.md").read_text()
    planned = run("downloads", "--dry-run").stdout
    listings = {path.stem for path in (ROOT / "config/datasets").glob("*.tsv")}
    assert set(re.findall(r"wildcards: dataset=(.*)", planned)) == listings
    assert set(re.findall(r"wildcards: model=(.*)", planned)) == {
        "mobilenetv2_100.ra_in1k",
        "resnet18.a1_in1k",
    }
    assert "rule downloads:" in planned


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


def test_all_ends_by_naming_the_report(folder, run):
    for result in (run(), run("all")):
        assert "The report is results/quick/report.html" in result.stdout
        assert re.search(r"--config scale=paper\nwhich takes [\d.]+ hours", result.stdout)
    assert "frames: 1" in (folder / "results/quick/report.html").read_text()
    assert "The report is" not in run("demo").stdout


def test_the_slurm_profile_names_only_rules_that_exist(folder):
    command = [sys.executable, "-m", "gatewright", "run", "--list-rules"]
    rules = set(re.findall(r"^\w+", subprocess.check_output(command, cwd=folder, text=True), re.MULTILINE))
    profile = read_yaml(ROOT / "workflow/profiles/slurm/config.yaml")
    assert {*profile["set-resources"], *profile["set-threads"]} <= rules


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "gatewright", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "run experiments" in result.stdout
    assert not re.findall(r"\| +(numpy|torch|snakemake|pydantic|onnx)$", result.stderr, re.MULTILINE)
