"""What the workflow measures of a trained stage: its mAP, and its run through the RTL."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from gatewright.blocks.detector.boxes import Detections, Floats, decode
from gatewright.blocks.detector.design import read_geometry, write_design
from gatewright.blocks.detector.host import Accelerator
from gatewright.blocks.detector.layout import Geometry, network_image
from gatewright.blocks.detector.reference import BOX_OUTPUTS, WEIGHT_BITS, Layer, Model
from gatewright.blocks.spiking.lif import POTENTIAL_BITS
from gatewright.data.events import Events, Size
from gatewright.data.events_digits import load_nmnist, simulated_digits
from gatewright.papers.detector.compose import composed_source
from gatewright.papers.detector.recordings import recorded_source, store_windows
from gatewright.papers.detector.records import LayerSize, Scores, Simulated
from gatewright.papers.detector.scenes import Scene, Source
from gatewright.papers.detector.scores import mean_average_precision
from gatewright.papers.detector.settings import DataSettings, Recordings

_PICTURES = 2


def write_windows(recordings: dict[str, Any], sensor: Size, window_us: int, folder: Path) -> None:
    store_windows(Recordings(**recordings), sensor, window_us, folder)


def write_rtl(
    sensor: Size, layers: list[dict[str, int]], steps: list[int], lanes: int, classes: int, folder: Path
) -> None:
    shapes = [(layer["channels"], layer["stride"]) for layer in layers]
    head = (BOX_OUTPUTS + classes, 1)
    write_design(Geometry.plan(sensor, [*shapes, head], max(steps), lanes), folder)


def train_stage(
    stage: str,
    settings: dict[str, Any],
    data: list[Path],
    parent: list[Path],
    teacher: list[Path],
    weights: Path,
    model: Path,
    threads: int,
) -> None:
    """`parent` and `teacher` each hold the weights of one earlier stage, or none."""
    import torch

    from gatewright.papers.detector.training import train

    torch.set_num_threads(threads)
    source = _load_source(settings, data)
    network = train(stage, source, settings, next(iter(parent), None), next(iter(teacher), None), weights)
    network.export(source.classes, settings["window_us"]).save(model)


def score_stage(
    stage: str,
    settings: dict[str, Any],
    data: list[Path],
    rtl: Path,
    weights: Path,
    model: Path,
    record: Path,
) -> None:
    source, canvas, integers = _load_source(settings, data), read_geometry(rtl).canvas, Model.load(model)
    twin = None
    if stage == "float":
        from gatewright.papers.detector.training import load_network

        twin = load_network(weights, stage, settings, len(source.classes)).eval()

    def outputs(events: Events) -> Floats:
        if twin is None:
            return integers.run(events, canvas) * integers.scales
        return twin.run(events, canvas, integers.window_us)

    splits = {}
    for split in ("validation", "test"):
        if scenes := source.scenes(split):
            found = [decode(outputs(scene.events), integers.stride) for scene in scenes]
            splits[split] = mean_average_precision(scenes, found, len(source.classes))
    Scores(dataset=source.name, classes=source.classes, **splits).save(record)


def simulate_stage(
    settings: dict[str, Any],
    data: list[Path],
    rtl: Path,
    simulator: Path,
    model: Path,
    frames: int,
    stalled: int,
    record: Path,
    pictures: Path,
    image: Path,
) -> None:
    """Run the first test scenes, and write the activity, the material for pictures and the image for DRAM."""
    accelerator, tests = Accelerator.load(rtl, simulator, model), _load_source(settings, data).scenes("test")
    network, geometry = accelerator.model, accelerator.geometry
    # A frame rate needs two frames, so a lone scene runs twice.
    scenes = tests[:frames] if len(tests) > 1 else tests * 2
    outputs, activity = accelerator.run_verified([scene.events for scene in scenes], stalled)
    found = [decode(frame * network.scales, network.stride) for frame in outputs]
    simulated = Simulated(**dict(activity), lanes=geometry.lanes, layers=list(map(_size, network.layers)))
    if len(scenes) >= len(tests):
        simulated.test = mean_average_precision(tests, found[: len(tests)], len(network.classes))
    _save_pictures(scenes[:_PICTURES], found, geometry, pictures)
    network_image(network, geometry).tofile(image)
    simulated.save(record)


def _load_source(settings: dict[str, Any], folders: list[Path]) -> Source:
    """`folders` holds that of the stored windows or of N-MNIST; the stand-in needs none."""
    data = DataSettings(**{name: settings[name] for name in DataSettings.model_fields})
    if data.recordings:
        return recorded_source(data.recordings, data.sensor, folders[0])
    if data.scenes.digits_from == "nmnist":
        name, digits = "N-MNIST recordings, synthetic layout", load_nmnist(folders[0])
    else:
        name, digits = "stand-in: modelled events of digits", simulated_digits(data.scenes.seed)
    return composed_source(name, digits, data.sensor, data.window_us, data.scenes)


def _size(layer: Layer) -> LayerSize:
    outputs, inputs, *_ = layer.weights.shape
    weights, non_zero = layer.weights.size, int(np.count_nonzero(layer.weights))
    constants = 2 * POTENTIAL_BITS * outputs
    return LayerSize(
        inputs=inputs,
        outputs=outputs,
        stride=layer.stride,
        steps=layer.steps,
        weights=weights,
        non_zero=non_zero,
        masked=weights + WEIGHT_BITS * non_zero + constants,
        plain=WEIGHT_BITS * weights + constants,
    )


def _save_pictures(
    scenes: Sequence[Scene], found: Sequence[Detections], geometry: Geometry, path: Path
) -> None:
    arrays: dict[str, Any] = {}
    for index, (scene, detections) in enumerate(zip(scenes, found, strict=False)):
        counts = np.zeros((geometry.sensor_height, geometry.sensor_width, 2), np.int32)
        np.add.at(counts, (scene.events["y"], scene.events["x"], scene.events["p"]), 1)
        content = {"counts": counts, "truth": scene.boxes, **asdict(detections)}
        arrays |= {f"{name}{index}": array for name, array in content.items()}
    np.savez_compressed(path, **arrays)
