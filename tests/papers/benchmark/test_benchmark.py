"""The benchmark's networks and tables."""

import numpy as np
import pandas as pd
import pytest
import torch

from gatewright import config
from gatewright.errors import GatewrightError
from gatewright.papers.benchmark import studies
from gatewright.papers.benchmark.settings import Benchmark, RandomNetwork
from gatewright.papers.benchmark.tables import write_tables
from gatewright.records import write_record

SMALL = config.experiment_settings("benchmark", "quick", {}, Benchmark)["networks"]["small"]


def test_the_full_set_is_varied_and_holds_two_networks_out():
    specs = config.experiment_settings("benchmark", "paper", {}, Benchmark)["networks"].values()
    assert len(specs) >= 6
    assert sum(spec.get("held_out", False) for spec in specs) == 2
    assert {2, 8} <= {spec["weight_bits"] for spec in specs}
    assert {len(spec["input"]) for spec in specs} == {1, 2, 3}


def test_a_seed_gives_one_network(tmp_path):
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        studies.write_network(SMALL, 4, seed, tmp_path / f"{name}.onnx", tmp_path / f"{name}.npy")
    a, b, c = ((tmp_path / f"{name}.onnx").read_bytes() for name in "abc")
    assert a == b != c
    assert np.load(tmp_path / "a.npy").shape == (4, *SMALL["input"])


def test_zero_weights_and_dead_layers_are_refused():
    torch.manual_seed(0)
    network, vectors = studies._stack(RandomNetwork(**SMALL)).eval(), torch.rand(4, *SMALL["input"])
    convolution, norm = network[1:3]
    studies._draw_weights(convolution)
    norm.bias.data.fill_(-1e3)
    with pytest.raises(GatewrightError, match="layer 3's channels are the same"):
        studies.check_alive(network, vectors)
    convolution.weight.data[:4] = 0
    with pytest.raises(GatewrightError, match="layer 1's weights are zero"):
        studies.check_alive(network, vectors)


def test_a_kernel_larger_than_its_map_is_refused(tmp_path):
    with pytest.raises(GatewrightError, match=r"Layer 1, .* does not fit"):
        studies.write_network(SMALL | {"layers": [{"conv": 2, "kernel": 9}]}, 4, 0, tmp_path, tmp_path)


def test_tables_mark_down_only_our_clock_and_name_what_is_left_out(tmp_path):
    def record(name, side, cycles, clock_mhz=100, lut=1000):
        used = {"lut": lut, "ff": 1, "dsp": 10, "bram36": 0}
        figures = used | {
            "cycles_per_frame": cycles, "predicted_cycles_per_frame": cycles, "latency_cycles": 9,
            "clock_mhz": clock_mhz, "requested_clock_mhz": 100, "frames_per_second": clock_mhz * 1e6 / cycles,
            "predicted": used | {"lut": 1100}, "sweep": {"hand_folded_bound": cycles}, "logic_ns": 5,
            "fits": True,
        }  # fmt: skip
        write_record(tmp_path / name / side / "metrics.json", figures)
        return tmp_path / name / side / "metrics.json"

    write_tables(
        tmp_path,
        stock=[record("a", "stock", 800, clock_mhz=50), record("b", "stock", 400)],
        tuned=[
            record("a", "build", 100),
            record("b", "build", 100, 50, 1375),
            record("cnv_w1a1", "build", 10_000),
        ],
        networks={"a": SMALL, "b": SMALL | {"held_out": True}},
        published={"cnv_w1a1": {"cnv_bits": 1}, "tfc_w1a1": {"file": "TFC_1W1A.onnx"}},
    )
    metrics = pd.read_csv(tmp_path / "metrics.csv", index_col="metric")
    wanted = {
        "speedup_geomean": 4, "speedup_min": 2, "speedup_geomean_held_out": 2,
        "cost_model_lut_error_a": 10, "cost_model_lut_error_b": -20, "cost_model_lut_error_max": 20,
    }  # fmt: skip
    assert metrics["value"][list(wanted)].to_dict() == pytest.approx(wanted)
    assert metrics["paper"]["cycles_per_frame_cnv_w1a1"] == 34145
    assert "cycles_per_frame_tfc_w1a1" not in metrics.index
    published = pd.read_csv(tmp_path / "published.csv", index_col="network")
    assert published["our frames/s per LUT"]["cnv_w1a1"] == 10
    assert "Vivado" in published["their LUTs are from"]["cnv_w1a1"]
    assert "TFC_1W1A.onnx" in published["note"]["tfc_w1a1"]


@pytest.mark.fast
@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"networks": {"small": {"layers": [{"pool": 2, "stride": 1}]}}}, "A layer has one of conv"),
        ({"networks": {"small": {"layers": [{"conv": 2}]}}}, "A layer has one of conv"),
        ({"published": {"x": {"file": "x.onnx", "cnv_bits": 1}}}, "either file or cnv_bits"),
        ({"published": {"small": {"cnv_bits": 1}}}, "`small` is under both"),
        ({"model_folders": ["no/such/place"]}, "no/such/place is no folder"),
    ],
)
def test_wrong_settings_are_named(given, message):
    with pytest.raises(GatewrightError, match=message):
        config.experiment_settings("benchmark", "quick", given, Benchmark)
