import itertools
import json

import numpy as np
import pytest
from PIL import Image

from gatewright.frontend.network import INPUT, Network, Tensor, Window
from gatewright.frontend.value import Builder
from gatewright.papers.grid.crops import cut_samples
from gatewright.papers.grid.exact import TRAFFIC_STEP, exact_front
from gatewright.papers.grid.genetic import Genome, genetic_front
from gatewright.papers.grid.photos import insulator_photos
from gatewright.papers.grid.roofline import Roofline
from gatewright.papers.grid.settings import Search
from gatewright.settings import Settings

DATA = {"window": 32, "crops": {"train": 20, "test": 3}, "validation": [], "seeded_photos": 20}


def test_crops_keep_each_group_on_one_side():
    samples = cut_samples(DATA | {"validation": [2]}, 16, None)
    remainders = {
        s: {int(name.split()[1]) % 5 for name in samples.part(s).source} for s in set(samples.split)
    }
    assert remainders == {"test": {0}, "validation": {2}, "train": {1, 3, 4}}
    assert np.bincount(samples.part("test").labels).tolist() == [3] * 4


def test_each_class_shows_what_its_boxes_say(tmp_path):
    """Red is a break, green a flashover and blue the insulator."""
    pixels = np.zeros((200, 400, 3), np.uint8)
    boxes = {
        "broken": (20, 20, 30, 30),
        "pollution-flashover": (150, 90, 160, 100),
        "insulator": (10, 10, 300, 190),
    }
    for channel, (left, top, right, bottom) in enumerate(boxes.values()):
        pixels[top:bottom, left:right, channel] = 255
    objects = [
        {"classTitle": kind, "points": {"exterior": [box[:2], box[2:]]}} for kind, box in boxes.items()
    ]
    for name, split in (("100009", "train"), ("100015h", "val"), ("1000221", "train"), ("000000795", "val")):
        for kind in ("img", "ann"):
            (tmp_path / "project" / split / kind).mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(tmp_path / f"project/{split}/img/{name}.jpg", quality=100, subsampling=0)
        (tmp_path / f"project/{split}/ann/{name}.jpg.json").write_text(json.dumps({"objects": objects}))
    assert [photo.group for photo in insulator_photos(tmp_path)] == [0, 1, 1, 2]
    samples = cut_samples(DATA, 32, tmp_path)
    colours = samples.inputs.max(axis=(2, 3)) > 128
    assert set(samples.labels) == {0, 1, 2, 3}
    assert (colours == np.array([[1, 0, 1], [0, 1, 1], [0, 0, 1], [0, 0, 0]])[samples.labels]).all()


@pytest.fixture(scope="module")
def model():
    """A convolution and a dense layer, on a part so small that the two objectives pull apart."""
    random, builder = (
        np.random.default_rng(0),
        Builder(Network({INPUT: Tensor(8 * 8 * 4, 4, np.array([15]))})),
    )
    window = Window(8, 8, 4, 1, (3, 3), pads=(1, 1, 1, 1))
    first = builder.matvec("conv", INPUT, window, random.integers(-7, 8, (4, 3, 3, 4)))
    builder.matvec("dense", first.name, Window(1, 1, 256, 1), random.integers(-7, 8, (16, 256)))
    return Roofline(builder.network, Settings(max_resources={"lut": 6000, "dsp": 0, "bram36": 5}), [1, 2, 8])


def pairs(front):
    return [(point.gops, point.operations_per_byte) for point in front]


def test_the_exact_front_is_that_of_every_design(model):
    every = np.array(list(itertools.product(*(range(len(layer.figures)) for layer in model.layers))))
    true, found = pairs(model.front(every)), pairs(model.front(exact_front(model)))
    assert len(found) > 1 and set(found) <= set(true)
    for gops, intensity in true:
        assert any(g >= gops and i >= intensity * (1 - TRAFFIC_STEP) for g, i in found)


def test_the_genetic_algorithm_comes_near_the_exact_front_and_never_passes_it(model):
    settings = Search(batches=[1], population_per_variable=60, generations=20, crossover=0.75, mutation=0.9)
    exact = model.front(exact_front(model))
    # One run in four misses the fastest design, and which one depends on how the processor sorts ties.
    for seed in range(8):
        genetic = model.front(genetic_front(Genome(model), settings, seed))
        assert genetic[0].gops <= exact[0].gops
        assert all(point.busy >= 0.8 for point in genetic)
        if genetic[0].gops >= 0.7 * exact[0].gops:
            return
    pytest.fail("No run came near the exact front.")
