"""The inputs, the comparison with LiteRT and the tables of `mlperf`."""

import json

import numpy as np
import pytest
from builds import run_stages

from gatewright import config
from gatewright.compiler.metrics import Metrics
from gatewright.data.listing import read_listing
from gatewright.eda.synthesise import Synthesis
from gatewright.errors import GatewrightError
from gatewright.papers.mlperf import samples, studies
from gatewright.papers.mlperf.settings import MODELS, MlperfSettings, datasets_of
from gatewright.papers.mlperf.tables import write_tables
from gatewright.paths import ROOT
from gatewright.report.metrics import read_metrics
from gatewright.runtime.reference import Reference
from gatewright.settings import Settings
from gatewright.targets.devices import Resources


def models_at(scale):
    return config.experiment_settings("mlperf", scale, {}, MlperfSettings)["models"]


def test_quick_downloads_nothing_and_every_paper_model_is_listed():
    assert [datasets_of(model) for model in models_at("quick").values()] == [[]]
    listed = {file.path for file in read_listing(ROOT / "config" / "datasets" / f"{MODELS}.tsv").files}
    for model in models_at("paper").values():
        assert model["file"] in listed
        assert all((ROOT / "config" / "datasets" / f"{name}.tsv").is_file() for name in datasets_of(model))


def test_an_images_label_follows_its_number_in_the_test_set(tmp_path):
    numbers, images, labels = (
        tmp_path / path for path in (samples._IMAGE_NUMBERS, samples._IMAGES, "src/datasets")
    )
    for folder in (numbers.parent, images, labels):
        folder.mkdir(parents=True)
    np.save(numbers, [2, 0])
    (labels / "test_lables.json").write_text(json.dumps([7, 8, 9]))
    for index, pixels in enumerate((b"\x00\xff", b"\x80\x01")):
        (images / f"image_{index}.bin").write_bytes(pixels)
    codes, found = samples.cifar_images(dict.fromkeys([MODELS, "cifar-sample", "cifar-labels"], tmp_path))
    assert (codes.tolist(), found.tolist()) == ([[-128, 127], [0, -127]], [9, 7])


def test_a_file_that_is_not_in_the_data_set_is_named(tmp_path):
    with pytest.raises(GatewrightError, match=r"no .*absent\.tflite"):
        studies.write_model([tmp_path / MODELS], *[tmp_path] * 3, {"file": "absent.tflite", "samples": 1}, 0)


def test_a_difference_before_or_after_the_softmax_is_a_mismatch(tmp_path):
    model, inputs, expected, outputs, record = (
        tmp_path / name
        for name in ("model.tflite", "inputs.npy", "expected.npz", "outputs.npy", "record.json")
    )
    studies.write_model([], model, inputs, expected, {"samples": 6}, seed=0)
    build = run_stages("lower", tmp_path / "build", model, inputs, Settings())
    reference = Reference.load(build.network, build.settings)
    np.save(outputs, reference.predict(reference.samples(inputs)))

    def compared():
        studies.compare(inputs, expected, build.network, outputs, record)
        return studies.Comparison.load(record)

    assert compared() == studies.Comparison(samples=6, mismatches=0, distinct_outputs=6)
    known = dict(np.load(expected))
    labels = known["outputs"].argmax(axis=1) + (np.arange(6) < 3)
    known["scores"][1, 0] += 1
    known["outputs"][4, 2] ^= 1
    np.savez(expected, labels=labels, **known)
    assert (compared().mismatches, compared().accuracy) == (2, 0.5)


@pytest.mark.parametrize(("carries", "bram36", "fits"), [(9310, 133, 1), (9311, 133, 0), (10, 133.5, 0)])
def test_times_are_at_the_allowed_clock_and_the_fit_counts_carries_and_spare_ram(
    carries, bram36, fits, tmp_path
):
    build, synthesis, comparison = (
        tmp_path / f"{name}.json" for name in ("build", "synthesis", "comparison")
    )
    speeds = {"cycles_per_frame": 10, "predicted_cycles_per_frame": 10, "frames_per_second": 1.6e7}
    Metrics(latency_cycles=4000, frames=5, clock_mhz=160, layers=[], **speeds).save(build)
    used = Resources(40_000, 1, 220, bram36)
    Synthesis(device="xc7z020", total=used, parts={}, cells={"CARRY4": carries}).save(synthesis)
    studies.Comparison(samples=5, mismatches=2, distinct_outputs=4).save(comparison)
    write_tables(tmp_path, [build], [synthesis], [comparison], {"kws": {"file": "kws.tflite"}})
    rows = read_metrics(tmp_path / "metrics.csv")
    assert (rows["kws_latency_us"].value, rows["kws_latency_us"].paper) == (25, "324")
    assert (rows["fits"].value, rows["mismatches"].value) == (fits, 2)
