import numpy as np
import pandas as pd
import pytest
from PIL import Image

from gatewright.data.samples import Samples
from gatewright.papers.underwater.photos import OTHER, suim_photos
from gatewright.papers.underwater.studies import tile_labels, write_tiles
from gatewright.papers.underwater.tables import write_tables
from gatewright.records import write_record
from gatewright.training.record import Record
from gatewright.underwater.reference import flag_labels, tile_frames

DATA = {"least_cover": 0.6, "validation_share": 0.2, "seeded_photos": {"train": 15, "test": 6}}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiles")
    paths = {
        "samples": folder / "samples.npz",
        "frames": folder / "frames.npy",
        "truth": folder / "truth.npz",
    }
    write_tiles(**paths, **DATA, width=192, height=96, cell=6)
    return paths


def test_a_tile_takes_the_class_that_covers_enough_of_it():
    mask = np.zeros((4, 40), np.int8)
    mask[0, :6], mask[0, 10:15], mask[1, 30:], mask[3, :5] = 2, 1, 3, OTHER
    expected = np.zeros((4, 4))
    expected[0, 0], expected[0, 1], expected[1, 3], expected[3, 0] = 2, OTHER, 3, OTHER
    np.testing.assert_array_equal(tile_labels(mask, 0.6), expected.ravel())


def test_suim_masks_are_decoded_with_blended_colours_and_wrong_sizes(tmp_path):
    images, masks = tmp_path / "train_val/images", tmp_path / "train_val/masks"
    images.mkdir(parents=True)
    masks.mkdir()
    colours = [(9, 0, 20), (0, 200, 100), (255, 0, 255), (250, 250, 250), (0, 0, 255), (255, 255, 0)]
    for name, height in (("good", 1), ("other size", 2)):
        Image.new("RGB", (6, height)).save(images / f"{name}.jpg")
        Image.fromarray(np.array([colours], np.uint8)).save(masks / f"{name}.bmp")
    [photo] = suim_photos(tmp_path, "train", 24, 48)
    assert photo.mask.tolist() == [[0, 1, 2, 3, OTHER, OTHER]]
    assert photo.frame.shape == (24, 48, 3)


def test_test_samples_are_the_labelled_tiles_of_the_frames_that_the_rtl_is_fed(files):
    samples, labels = Samples.load(files["samples"]), np.load(files["truth"])["labels"]
    tiles = tile_frames(np.load(files["frames"]), grid=4, cell=6)[labels != OTHER]
    np.testing.assert_array_equal(samples.part("test").inputs, tiles.transpose(0, 3, 1, 2))
    np.testing.assert_array_equal(samples.part("test").labels, labels[labels != OTHER])
    assert {name.split("/")[0] for name in samples.part("validation").source} == {"train"}


@pytest.mark.parametrize("comparable", [False, True])
def test_tables_score_the_rtl_and_average_the_seeds(files, tmp_path, comparable):
    test, labels = Samples.load(files["samples"]).part("test"), np.load(files["truth"])["labels"]
    perfect = (5.0 * np.eye(4)[test.labels]).tolist()
    # Software is always right. So is seed 0's RTL; seed 1's and the narrow one's see nothing but water.
    runs = [(0, 8, np.where(labels == OTHER, 3, labels)), (1, 8, 0 * labels), (0, 2, 0 * labels)]
    kinds = {"twins": "twin.json", "quantised": "tuned.json", "outputs": "out.npy", "builds": "build.json"}
    paths = {
        kind: [tmp_path / f"{index}{name}" for index in range(len(runs))] for kind, name in kinds.items()
    }
    for (seed, bits, seen), twin, tuned, outputs, build in zip(runs, *paths.values(), strict=True):
        Record(seed, [], "cpu", [], {"float32": perfect}, {"float32": 2.0}).save(twin)
        Record(seed, [bits, bits], "cpu", [], {"quantised": perfect}, {"quantised": 3.0}).save(tuned)
        np.save(outputs, flag_labels(seen, safe_labels=1))
        write_record(build, {"frames_per_second": 10, "lut": 100 * bits})
    used = dict.fromkeys(("lut", "ff", "dsp", "bram36", "cycles_per_frame", "frames_per_second"), 5)
    write_record(
        tmp_path / "board.json", used | {"device": "ecp5-85f", "routed_clock_mhz": 104, "clock_mhz": 100}
    )
    write_tables(tmp_path, files["samples"], files["truth"], comparable, tmp_path / "board.json", **paths)

    def table(name, *index):
        return pd.read_csv(tmp_path / f"{name}.csv", index_col=index)

    water = np.mean(test.labels == 0)
    expected = {
        "accuracy": (1 + water) / 2,
        "accuracy_loss_points": 50 * (1 - water),
        "mean_recall": (1 + 1 / 4) / 2,
        "safe_recall": 1,
        "dangerous_recall": 0.5,
        "tiles_per_second": 160,
        "lut": 800,
        "routed_clock_mhz": 104,
    }
    metrics = table("metrics", "metric")
    assert metrics.value[list(expected)].to_dict() == pytest.approx(expected)
    assert metrics.value["accuracy_low"] < expected["accuracy"] < metrics.value["accuracy_high"]
    assert (
        metrics.paper.notna().any() == ("workstation" in table("comparison", "platform").index) == comparable
    )
    platforms = table("platforms", "group", "platform")
    assert platforms.accuracy["deep", "RTL"] == pytest.approx(
        (1 + np.mean(test.labels[test.group == "deep"] == 0)) / 2
    )
    assert platforms.seconds["(all)", "RTL"] == pytest.approx(len(test.labels) / 160)
    assert table("sweep", "weight_bits").accuracy.to_dict() == pytest.approx({2: water, 8: 1})
    assert table("samples", "group", "split").reef["(all)", "test"] == np.sum(test.labels == 2)
    assert table("confusion", "true / predicted").water["reef"] == np.sum(test.labels == 2)
