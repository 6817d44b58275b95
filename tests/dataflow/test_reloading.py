"""Reloadable designs take new weights for ever.

released_designs.zip was written by the release 0b00c5b; never make it again. For each family it holds
the layers' RTL and the reloading/ folder of a small network, and the table writes for it and for a second
network. The layers have padding, groups, bipolar weights, packed DSPs, LUTs and thresholds in block RAM.
"""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from gatewright.dataflow.assemble import assemble
from gatewright.dataflow.kernels.base import Folding
from gatewright.dataflow.pipeline import build_pipeline
from gatewright.dataflow.plan import plan_for
from gatewright.dataflow.reloading import table_writes
from gatewright.errors import GatewrightError
from gatewright.frontend.storage import load_network
from gatewright.records import read_record
from gatewright.settings import Settings

pytestmark = pytest.mark.fast


@pytest.fixture(params=["xc7", "ecp5"])
def released(request, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("released_designs.zip"), tmp_path)
    folder = tmp_path / request.param
    return (
        folder,
        load_network(folder / "rtl/reloading/network.onnx"),
        load_network(folder / "new/network.onnx"),
    )


def test_released_rtl_gets_the_writes_that_its_release_gave(released):
    folder, old, new = released
    np.testing.assert_array_equal(
        table_writes(folder / "rtl", old, old), np.load(folder / "rtl/host/tables.npy")
    )
    np.testing.assert_array_equal(table_writes(folder / "rtl", old, new), np.load(folder / "new/tables.npy"))


def test_a_new_build_stores_the_same_layout_and_needs_none_of_its_rtl(released, tmp_path):
    folder, old, new = released
    settings = Settings(**read_record(folder / "rtl/reloading/settings.json")["settings"])
    layers = read_record(folder / "rtl/reloading/folding.json")["layers"]
    foldings = {layer["name"]: Folding(**layer["folding"]) for layer in layers}
    signatures = {
        assemble(
            plan_for(build_pipeline(network, settings), foldings), tmp_path / "rtl", "top", True
        ).signature
        for network in (new, old)
    }
    assert len(signatures) == 1
    for file in (tmp_path / "rtl").glob("*.sv"):
        file.unlink()
    np.testing.assert_array_equal(
        table_writes(tmp_path / "rtl", old, new), np.load(folder / "new/tables.npy")
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda layer: {"window": replace(layer.window, pad_value=3)}, "conv0.* another window or padding"),
        (lambda layer: {"weight_range": (-128, 127)}, "differs in its `weight_range`"),
        (lambda layer: {"activation": None}, "an activation in only one"),
        (lambda layer: {"sum_high": 4 * layer.sum_high}, r"sums of more than \d+ bits"),
    ],
)
def test_a_change_that_no_table_holds_is_refused(released, change, message):
    folder, old, new = released
    new.layers[0] = replace(new.layers[0], **change(new.layers[0]))
    with pytest.raises(GatewrightError, match=message):
        table_writes(folder / "rtl", old, new)


def test_a_missing_layer_file_is_named(released):
    folder, old, new = released
    next((folder / "rtl").glob("*_conv1.sv")).unlink()
    with pytest.raises(GatewrightError, match=r"conv1\.sv is missing"):
        table_writes(folder / "rtl", old, new)
