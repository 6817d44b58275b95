"""Scenes, boxes, training, and the way from a trained network to `gatewright detect`."""

import csv

import numpy as np
import pytest
import torch

from gatewright.blocks.detector.boxes import Detections, decode
from gatewright.blocks.detector.reference import NEVER, Model
from gatewright.cli import main
from gatewright.config import experiment_settings
from gatewright.data.events import make_events
from gatewright.data.events_digits import simulated_digits
from gatewright.errors import GatewrightError
from gatewright.papers.detector.compose import composed_source
from gatewright.papers.detector.network import Network, layer_densities
from gatewright.papers.detector.scenes import Scene
from gatewright.papers.detector.scores import mean_average_precision
from gatewright.papers.detector.settings import DetectorSettings, Scenes
from gatewright.papers.detector.stages import stage_updates
from gatewright.papers.detector.studies import write_rtl
from gatewright.papers.detector.training import targets, train

SETTINGS = experiment_settings(
    "detector",
    "quick",
    {
        "layers": [{"channels": 8, "stride": 2}, {"channels": 12, "stride": 2}],
        "steps": [1, 2, 2],
        "density": 0.4,
        "training": {"crop": 48, "updates": {"start": 60, "pruned": 40, "mixed": 60}},
    },
    DetectorSettings,
)
SENSOR, WINDOW_US = tuple(SETTINGS["sensor"]), SETTINGS["window_us"]
NO_EVENTS = make_events([], [], [], [])


def source_of(digits):
    return composed_source("digits", digits, SENSOR, WINDOW_US, Scenes(**SETTINGS["scenes"]))


@pytest.fixture(scope="module")
def digits():
    return simulated_digits(0, train=70, test=20)


@pytest.fixture(scope="module")
def trained(digits, tmp_path_factory):
    torch.set_num_threads(1)
    folder, source = tmp_path_factory.mktemp("trained"), source_of(digits)
    train("start", source, SETTINGS, None, None, folder / "start")
    train("pruned", source, SETTINGS, folder / "start", folder / "start", folder / "pruned")
    network = train("mixed", source, SETTINGS, folder / "pruned", None, folder / "mixed")
    return network, network.export(source.classes, WINDOW_US), folder


def test_no_recording_crosses_a_split(digits):
    numbered = {
        split: [type(one)(one.events, first + index) for index, one in enumerate(digits[split])]
        for split, first in (("train", 0), ("test", 1000))
    }
    source, random = source_of(numbered), np.random.default_rng(0)
    groups = [[source.sample(random, 80) for _ in range(100)], *map(source.scenes, ("validation", "test"))]
    training, validation, test = ({*np.concatenate([one.labels for one in group])} for group in groups)
    assert (len(training), len(validation), len(test)) == (60, 10, 20)
    assert not training & validation and max(training | validation) < 1000 <= min(test)


def test_boxes_hold_their_digits_events(digits):
    for scene in source_of(digits).scenes("test"):
        x, y = scene.events["x"][:, None], scene.events["y"][:, None]
        left, top, right, bottom = scene.boxes.T
        assert ((x >= left) & (x < right) & (y >= top) & (y < bottom)).any(axis=1).mean() > 0.7
        assert (scene.boxes[:, 2:] - scene.boxes[:, :2] <= 36).all()


def test_decoding_undoes_the_targets():
    scene = Scene(NO_EVENTS, np.array([[3.0, 5, 21, 30], [40, 33, 60, 55]]), np.array([2, 0]))
    wanted = targets(scene, 8, 8).astype(float)
    closeness = wanted[:, :1].clip(1e-6, 1 - 1e-6)
    classes = 20 * np.eye(3)[wanted[:, 5].astype(int)]
    found = decode(
        np.hstack([np.log(closeness / (1 - closeness)), wanted[:, 1:5], classes]).reshape(8, 8, -1), 8
    )
    assert sorted(found.labels) == [0, 2]
    assert np.allclose(found.boxes[np.argsort(-found.labels)], scene.boxes, atol=1e-4)


def test_map_of_known_cases():
    scene = Scene(NO_EVENTS, np.array([[0.0, 0, 10, 10], [20, 20, 30, 30]]), np.array([0, 1]))
    # Class 0: a false box outranks the true one. Class 1: an IoU of 0.67. Class 2 has no boxes.
    boxes = np.array([[50.0, 50, 60, 60], [0, 0, 10, 10], [22, 20, 32, 30]])
    scores = mean_average_precision(
        [scene], [Detections(boxes, np.array([0, 0, 1]), np.array([0.9, 0.8, 0.7]))], 3
    )
    assert scores.ap50 == [pytest.approx(0.5), pytest.approx(1), None]
    assert (scores.map50, scores.map) == pytest.approx((0.75, (0.5 + 0.4) / 2))
    assert mean_average_precision([scene], [decode(np.full((2, 2, 8), -9.0), 8)], 3).map50 == 0


def test_the_integer_model_follows_the_pruned_network(digits, trained):
    network, model, _ = trained
    weights = np.concatenate([layer.weights.ravel() for layer in model.layers])
    assert 0.37 < np.mean(weights != 0) <= 0.4
    assert [layer.steps for layer in model.layers] == [1, 2, 2]
    events = source_of(digits).scenes("validation")[0].events
    difference = model.run(events, SENSOR) * model.scales - network.run(events, SENSOR, WINDOW_US)
    assert np.abs(difference).mean() < 0.02


def test_training_finds_digits_and_repeats_itself(digits, trained, tmp_path):
    _, model, folder = trained
    source = source_of(digits)
    scenes = source.scenes("validation")
    found = [decode(model.run(scene.events, SENSOR) * model.scales, 8) for scene in scenes]
    anything = [Scene(one.events, one.boxes, 0 * one.labels) for one in scenes]
    firsts = [np.unique(one.boxes, axis=0, return_index=True)[1] for one in found]
    objects = [Detections(one.boxes[i], 0 * i, one.scores[i]) for one, i in zip(found, firsts, strict=True)]
    assert mean_average_precision(anything, objects, 1).map50 > 0.3
    train("start", source, SETTINGS, None, None, tmp_path / "start")
    assert (tmp_path / "start").read_bytes() == (folder / "start").read_bytes()


def test_no_input_can_overflow_an_exported_sum():
    network = Network([{"channels": 256, "stride": 1}] * 2, 1).eval()
    network.steps = [16] * 3
    for conv in network.convs:
        conv.weight.data.fill_(-0.7)
    layers = network.export(("thing",), 1600).layers
    for layer, steps in zip(layers, (1, 1, 16), strict=True):
        assert (
            steps * np.abs(layer.weights.astype(int)).sum(axis=(1, 2, 3)) + np.abs(layer.bias) <= NEVER
        ).all()
    assert layers[1].weights.all()


@pytest.mark.parametrize("density", [0.05, 0.2, 0.9, 1])
def test_the_layers_shares_make_up_the_density(density):
    sizes = np.array([100, 7000, 20000])
    shares = layer_densities(sizes, density)
    assert shares @ sizes == pytest.approx(density * sizes.sum()) and shares.max() <= 1


def test_the_twin_trains_as_long_as_the_final_network():
    assert stage_updates("float", {"pruned": 3, "mixed": 4}) == 7


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"steps": [1, 2]}, "needs 3 numbers"),
        ({"steps": [2, 3, 6]}, "multiple"),
        ({"window_us": 99}, "window_us"),
    ],
)
def test_settings_that_do_not_go_together_are_refused(change, message):
    with pytest.raises(GatewrightError, match=message):
        DetectorSettings.checked(SETTINGS | change)


def test_detect_writes_the_boxes_of_each_window(digits, trained, tmp_path, capsys):
    model, scenes = trained[1], source_of(digits).scenes("test")[:3]
    model.save(tmp_path / "stages" / "mixed" / "model.npz")
    write_rtl(SENSOR, SETTINGS["layers"], SETTINGS["steps"], SETTINGS["lanes"], 10, tmp_path / "rtl")
    windows = [scene.events.copy() for scene in scenes]
    windows[0]["t"][0] = 0
    clip = np.concatenate(windows)
    clip["t"] += 10**15 + np.repeat(np.arange(3) * WINDOW_US, list(map(len, windows)))
    np.save(tmp_path / "clip.npy", clip)
    options = ["--results", str(tmp_path), "--out", str(tmp_path / "boxes.csv"), "--score", "0", "--no-rtl"]
    assert main(["detect", str(tmp_path / "clip.npy"), *options, "--frames", "2"]) == 0
    assert "has 3 frames" in capsys.readouterr().out
    rows = [
        row
        for row in csv.DictReader((tmp_path / "boxes.csv").read_text().splitlines())
        if row["frame"] == "1"
    ]
    stored = Model.load(tmp_path / "stages" / "mixed" / "model.npz")
    expected = decode(stored.run(windows[1], SENSOR) * model.scales, 8)
    lefts = np.sort(np.unique(expected.boxes, axis=0)[:, 0])
    assert sorted(float(row["left"]) for row in rows) == pytest.approx(lefts, abs=0.051)
    assert rows[0]["class"] == str(expected.labels[expected.scores.argmax()])
    assert {row["end_us"] for row in rows} == {str(10**15 + 2 * WINDOW_US)}

    # Its own unchanged file is replaced, and one that the user has edited is not.
    again = ["detect", str(tmp_path / "clip.npy"), *options]
    assert main(again) == 0
    (tmp_path / "boxes.csv").write_text("my notes")
    assert main(again) != 0 and (tmp_path / "boxes.csv").read_text() == "my notes"
    write_rtl(SENSOR, SETTINGS["layers"], SETTINGS["steps"], SETTINGS["lanes"], 3, tmp_path / "rtl")
    assert main(again) != 0 and "made for another network" in capsys.readouterr().err
    (tmp_path / "rtl" / "geometry.json").write_text("{")
    assert main(again) != 0 and "Cannot load the detector" in capsys.readouterr().err
