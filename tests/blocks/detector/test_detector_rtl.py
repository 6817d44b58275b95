"""The accelerator against the integer model, on random networks and events."""

from dataclasses import replace

import numpy as np
import pytest

from gatewright.blocks.detector.design import write_design
from gatewright.blocks.detector.host import REGISTERS, Accelerator, counters, event_words
from gatewright.blocks.detector.layout import Geometry, network_image
from gatewright.blocks.detector.reference import NEVER, Layer, Model, spike_frames
from gatewright.data.events import make_events
from gatewright.eda.simulate import Dram, Read, Wait, Write, build_simulator
from gatewright.errors import GatewrightError

WINDOW_US = 1200
# Sensor, layers of (channels, stride), steps and lanes. The first has patches of two cells and a last beat
# that is padded; the second has one row of lanes and starts at a stride of 1.
DESIGNS = {
    "patches": ((37, 45), [(8, 2), (12, 2), (8, 1), (6, 1)], 4, 15),
    "one_row": ((15, 10), [(4, 1), (8, 2), (7, 1)], 3, 4),
}


def random_model(random, shapes, steps, density):
    layers, inputs = [], 8
    for (outputs, stride), count in zip(shapes, steps, strict=True):
        shape = (outputs, inputs, 3, 3)
        weights = random.integers(-127, 128, shape) * (random.random(shape) < density)
        bias, threshold = random.integers(-40, 80, outputs), random.integers(1, 200, outputs)
        layers.append(
            Layer(weights.astype(np.int8), bias.astype(np.int16), threshold.astype(np.int16), stride, count)
        )
        inputs = outputs
    layers[-1] = replace(layers[-1], threshold=np.full(inputs, NEVER, np.int16))
    return Model(tuple(layers), np.ones(inputs), ("thing",), WINDOW_US)


def random_events(random, sensor, count):
    return make_events(*(random.integers(0, high, count) for high in (WINDOW_US, *sensor, 2)))


@pytest.fixture(scope="module")
def rigs(tmp_path_factory):
    built = {}
    for name, plan in DESIGNS.items():
        folder, geometry = tmp_path_factory.mktemp(name), Geometry.plan(*plan)
        design = write_design(geometry, folder / "rtl")
        built[name] = build_simulator(design, folder, optimise=False, jobs=1), geometry
    return built


@pytest.mark.parametrize("density", [1, 0.2, 0.02, 0])
@pytest.mark.parametrize(
    ("name", "steps"),
    [
        ("patches", [4, 4, 4, 4]),
        ("patches", [1, 2, 4, 4]),
        ("patches", [1, 1, 1, 4]),
        ("one_row", [3, 3, 3]),
        ("one_row", [1, 3, 3]),
        ("one_row", [1, 1, 1]),
    ],
)
def test_the_rtl_matches_the_model(rigs, name, steps, density):
    random, (sensor, shapes, *_) = np.random.default_rng(sum(steps)), DESIGNS[name]
    accelerator = Accelerator(*rigs[name], random_model(random, shapes, steps, density))
    pixels = sensor[0] * sensor[1]
    windows = [random_events(random, sensor, count) for count in (pixels, 0, 5 * pixels, 3)]
    outputs, _ = accelerator.run_verified(windows, stalled_frames=4)
    assert density < 0.2 or not np.array_equal(outputs[0], outputs[2])


def test_a_burst_on_one_word_loses_no_event_while_time_wraps(rigs):
    random, (_, shapes, *_) = np.random.default_rng(0), DESIGNS["patches"]
    accelerator = Accelerator(*rigs["patches"], random_model(random, shapes, [2, 2, 4, 4], 1))
    x, y = (axis.ravel() for axis in np.meshgrid(range(3, 37, 8), range(5, 45, 16)))
    edges = [WINDOW_US // 2 - 1, WINDOW_US // 2, WINDOW_US - 1, 0]
    windows = [make_events(np.full(len(x), t), x, y, 1) for t in edges]
    outputs, _ = accelerator.simulate(event_words(windows, WINDOW_US, 2**32 - 1500), len(windows), None)
    expected = [accelerator.model.run(window, accelerator.geometry.canvas) for window in windows]
    assert np.array_equal(outputs, expected)
    assert not np.array_equal(outputs[0], outputs[1])


def test_events_outside_the_sensor_are_counted_and_dropped(rigs):
    random, (sensor, shapes, *_) = np.random.default_rng(0), DESIGNS["patches"]
    accelerator = Accelerator(*rigs["patches"], random_model(random, shapes, [4] * 4, 1))
    events = random_events(random, (70, 70), 2000)
    inside = (events["x"] < sensor[0]) & (events["y"] < sensor[1])
    outputs, run = accelerator.simulate(event_words([events], WINDOW_US), 1, 2)
    assert np.array_equal(outputs[0], accelerator.model.run(events[inside], accelerator.geometry.canvas))
    assert counters(run)["OUTSIDE"] == np.count_nonzero(~inside)


def test_the_counters_see_only_non_zero_weights_and_spikes(rigs):
    random, (sensor, shapes, *_) = np.random.default_rng(0), DESIGNS["one_row"]
    model = random_model(random, shapes, [3] * 3, 0)
    model.layers[0].weights[:, 5, 1, 1] = 9
    accelerator = Accelerator(*rigs["one_row"], model)
    events, canvas = random_events(random, sensor, 200), accelerator.geometry.canvas
    _, activity = accelerator.run_verified([events], stalled_frames=1)
    frames = spike_frames(events, canvas, WINDOW_US, 3)[..., 5]
    assert activity.weights_per_frame * accelerator.geometry.lanes == 4 * frames.size
    assert activity.additions_per_frame == 4 * frames.sum() > 0


def test_zero_weights_cost_no_cycles(rigs):
    random, (sensor, shapes, *_) = np.random.default_rng(0), DESIGNS["patches"]
    accelerator = Accelerator(*rigs["patches"], random_model(random, shapes, [4] * 4, 0.3))
    _, activity = accelerator.run_verified([random_events(random, sensor, 100)] * 3, stalled_frames=1)
    assert activity.weights_per_frame < activity.cycles_per_frame < 1.1 * activity.weights_per_frame


def test_a_wrong_weight_is_noticed(rigs, monkeypatch):
    random, (sensor, shapes, *_) = np.random.default_rng(0), DESIGNS["one_row"]
    model, other = (random_model(random, shapes, [3] * 3, 1) for _ in range(2))
    image = network_image(other, rigs["one_row"][1])
    monkeypatch.setattr("gatewright.blocks.detector.host.network_image", lambda *_: image)
    with pytest.raises(GatewrightError, match="differs from the reference"):
        Accelerator(*rigs["one_row"], model).run_verified([random_events(random, sensor, 99)], 1)


def test_an_image_beyond_the_dram_is_reported_and_never_runs(rigs):
    steps = [Write(0, 0), Wait(2000), Read(4)]
    assert rigs["one_row"][0].run(lite=steps, dram=Dram(np.zeros(64, np.uint8))).reads == [0b10]


@pytest.mark.fast
def test_the_registers_lie_where_released_designs_have_them():
    names = ("IMAGE", "STATUS", "FRAMES", "OUTSIDE", "WEIGHTS", "ADDITIONS")
    assert [REGISTERS[name] for name in names] == [0, 4, 8, 12, 16, 24]
