"""docs/guide/tutorial.md, block by block, on drawn leaves in a folder with a space in its path."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from torch import nn

from gatewright.data.own import read_samples
from gatewright.errors import GatewrightError
from gatewright.flow.own.rehearsal import rehearse
from gatewright.paths import ROOT

COLOURS = {"early blight": (150, 110, 40), "healthy": (50, 160, 60), "late blight": (60, 60, 70)}


@pytest.fixture
def folder(tmp_path):
    random = np.random.default_rng(0)
    for name, colour in COLOURS.items():
        leaves = tmp_path / "my project" / "leaves" / name
        leaves.mkdir(parents=True)
        for index in range(15):
            pixels = random.normal(colour, 12, (40, 30 + index, 3)) * random.uniform(0.8, 1.2)
            Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(leaves / f"{index}.JPG")
    return tmp_path / "my project"


def shell(folder, commands):
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    result = subprocess.run(
        ["bash", "-ec", f"exec 2>&1\n{commands}"],
        cwd=folder,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout
    return result.stdout


def test_the_tutorial_takes_photos_to_hardware(folder):
    tutorial = (ROOT / "docs/guide/tutorial.md").read_text()
    for language, block in re.findall(r"^```(sh|yaml|python)\n(.*?)^```", tutorial, re.MULTILINE | re.DOTALL):
        if language == "sh":
            shell(folder, block)
        else:
            (folder / block.splitlines()[0].removeprefix("# ")).write_text(block)

    assert (folder / "leafnet.onnx").is_file()
    for name in ("leaves", "own", "trained"):
        metrics = pd.read_csv(folder / "results/quick" / name / "metrics.csv", index_col="metric")
        assert metrics.basis["accuracy"] == "simulated"
        assert metrics.value["accuracy"] > 0.85
        assert metrics.value["frames_per_second"] >= 2000

    swept = shell(folder, "gatewright run leaves.yaml --config 'leaves={devices: [xc7z045]}'")
    assert re.findall("rule (train_twin|fine_tune|fold):", swept) == ["fold"]
    devices = pd.read_csv(folder / "results/quick/leaves/devices.csv")
    assert list(devices.device) == ["xc7z020", "xc7z045"]

    planned = shell(folder, "gatewright run leaves.yaml --dry-run --config 'leaves={synthesise: true}'")
    assert "rule synthesise:" in planned
    assert not re.findall("rule (own_samples|train_twin|fine_tune):", planned)


def normed(input_shape, classes):
    return nn.Sequential(nn.Flatten(), nn.Linear(12, 4), nn.LayerNorm(4), nn.Linear(4, classes))


def test_a_layer_without_hardware_is_named_before_training(folder):
    read_samples(folder / "leaves", image_size=2).save(samples := folder / "samples.npz")
    with pytest.raises(GatewrightError, match="normed` cannot become hardware"):
        rehearse(samples, {"topology": f"{__name__}:normed"})
