"""A user's labelled recordings need nothing but a config file."""

import json
import subprocess
import sys

import numpy as np
import yaml

from gatewright.paths import ROOT


def test_own_recordings_train_from_a_config_file(tmp_path):
    random = np.random.default_rng(0)
    for split in ("train", "test"):
        folder = tmp_path / "my clips" / split
        folder.mkdir(parents=True)
        bounds = ((16, 32), (8, 24), (0, 40_000), (0, 2))
        np.save(folder / "a.npy", np.stack([random.integers(*pair, 500) for pair in bounds], axis=1))
        (folder / "a.txt").write_text("0 0.5 0.5 0.333 0.5\n")
    settings = {
        "sensor": [48, 32],
        "window_us": 40_000,
        "recordings": {"events": "my clips", "classes": ["square"], "columns": "xytp", "name": "squares"},
        "training": {"crop": 32, "updates": {"start": 40}},
    }
    (tmp_path / "own.yaml").write_text(yaml.safe_dump({"detector": settings}))
    scores = "results/quick/detector/stages/start/scores.json"
    command = [
        sys.executable,
        "-m",
        "snakemake",
        scores,
        "-s",
        ROOT / "Snakefile",
        "-c1",
        "--configfile",
        "own.yaml",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    record = json.loads((tmp_path / scores).read_text())
    assert (record["dataset"], record["classes"], record["test"]["boxes"]) == ("squares", ["square"], 1)
    assert record["test"]["map50"] > 0.4
