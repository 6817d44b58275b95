"""What the workflow measures of a trained stage: its mAP, and its run through the RTL."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from gatewright.blocks.detector.boxes import Floats, decode, mean_average_precision
from gatewright.blocks.detector.hardware import Accelerator
from gatewright.blocks.detector.layout import network_image, stored_bits
from gatewright.blocks.detector.scenes import Source
from gatewright.data.events import Events
from gatewright.files import atomic_path
from gatewright.records import write_record

PICTURES = 2


def score(outputs_of: Callable[[Events], Floats], stride: int, source: Source, path: Path) -> None:
    record: dict[str, Any] = {"dataset": source.name, "classes": source.classes}
    for split in ("validation", "test"):
        if scenes := source.scenes(split):
            found = [decode(outputs_of(scene.events), stride) for scene in scenes]
            record[split] = mean_average_precision(scenes, found, len(source.classes))
            record[split] |= {"scenes": len(scenes), "boxes": sum(len(scene.labels) for scene in scenes)}
    write_record(path, record)


def simulate(
    accelerator: Accelerator, source: Source, frames: int, stalled_frames: int, folder: Path
) -> None:
    """Run the first test scenes, and write the activity, the image for DRAM and the material for pictures."""
    model, geometry, tests = accelerator.model, accelerator.geometry, source.scenes("test")
    # A frame rate needs two frames, so a lone scene runs twice.
    scenes = tests[:frames] if len(tests) > 1 else tests * 2
    outputs, activity = accelerator.run_verified([scene.events for scene in scenes], stalled_frames)
    found = [decode(frame * model.scales, model.stride) for frame in outputs]
    layers = [
        {
            "inputs": layer.weights.shape[1],
            "outputs": len(layer.bias),
            "stride": layer.stride,
            "steps": layer.steps,
        }
        | {"weights": layer.weights.size, "non_zero": int(np.count_nonzero(layer.weights))}
        | stored_bits(layer)
        for layer in model.layers
    ]
    record = asdict(activity) | {"lanes": geometry.lanes, "layers": layers}
    if len(scenes) >= len(tests):
        record["test"] = mean_average_precision(tests, found[: len(tests)], len(source.classes))
    arrays: dict[str, Any] = {}
    for index, (scene, detections) in enumerate(zip(scenes[:PICTURES], found, strict=False)):
        counts = np.zeros((geometry.sensor_height, geometry.sensor_width, 2), np.int32)
        np.add.at(counts, (scene.events["y"], scene.events["x"], scene.events["p"]), 1)
        content = {"counts": counts, "truth": scene.boxes, **asdict(detections)}
        arrays |= {f"{name}{index}": array for name, array in content.items()}
    with atomic_path(folder / "pictures.npz") as scratch:
        np.savez_compressed(scratch, **arrays)
    with atomic_path(folder / "network.bin") as scratch:
        network_image(model, geometry).tofile(scratch)
    write_record(folder / "simulated.json", record)
