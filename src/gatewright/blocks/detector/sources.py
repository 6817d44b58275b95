"""The data that the settings name."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from gatewright.blocks.detector.compose import composed_source
from gatewright.blocks.detector.recordings import recorded_source
from gatewright.blocks.detector.scenes import Source
from gatewright.data.events_digits import load_nmnist, simulated_digits


def load_source(settings: Mapping[str, Any], folders: Sequence[str]) -> Source:
    """`folders` holds that of the stored windows or of N-MNIST; the stand-in needs none."""
    sensor = (settings["sensor"][0], settings["sensor"][1])
    if settings["recordings"]:
        return recorded_source(settings["recordings"], sensor, Path(folders[0]))
    if settings["scenes"]["digits_from"] == "nmnist":
        name, digits = "N-MNIST recordings, synthetic layout", load_nmnist(Path(folders[0]))
    else:
        name, digits = "stand-in: modelled events of digits", simulated_digits(settings["scenes"]["seed"])
    return composed_source(name, digits, sensor, settings["window_us"], settings["scenes"])
