"""A trained network's way through both exports, the compiler and the chip."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewright.blocks.snn import isa
from gatewright.blocks.snn.chip import Chip
from gatewright.blocks.snn.compiler import compile_network, profiled
from gatewright.blocks.snn.from_onnx import read_onnx
from gatewright.blocks.snn.host import require_same, run_verified
from gatewright.blocks.snn.lower import lower
from gatewright.blocks.snn.model import run_model
from gatewright.blocks.snn.network import Network
from gatewright.blocks.snn.traffic import spike_trace
from gatewright.eda.simulate import Simulator
from gatewright.errors import GatewrightError
from gatewright.files import atomic_path, write_text
from gatewright.records import FORMAT, write_record


@dataclass(frozen=True)
class Trained:
    """The folder that training writes."""

    folder: Path
    dataset: str
    profile: NDArray[np.uint8]
    """Inputs from the training split, which steer partitioning and mapping."""
    inputs: NDArray[np.uint8]
    labels: NDArray[np.int64]
    framework: list[NDArray[np.int32]]
    """SpikingJelly's output of each layer for the test inputs."""

    @classmethod
    def load(cls, folder: Path) -> "Trained":
        with np.load(folder / "reference.npz") as file:
            if file.get("format") != FORMAT:
                raise GatewrightError(f"{folder} is not of format {FORMAT}. Delete it to train afresh.")
            layers = [file[name] for name in file.files if name.startswith("arr_")]
            return cls(folder, str(file["dataset"]), file["profile"], file["inputs"], file["labels"], layers)

    def network(self, form: str) -> Network:
        lowered = lower(read_onnx(self.folder / f"{form}.onnx"), self.profile)
        if lowered.rounded:
            raise GatewrightError(f"The {form} export in {self.folder} is not in whole numbers.")
        return lowered.network


def record_traffic(trained: Trained, chip: Chip, tiles: list[Any], profile: Path, test: Path) -> None:
    """The spikes of the profile, and of as many test samples, between the parts of the network."""
    network = trained.network("custom")
    partition, trace = profiled(network, chip, trained.profile, tiles)
    trace.save(profile)
    activity = run_model(network, trained.inputs[: len(trained.profile)])
    spike_trace(partition, activity, isa.period(network.layers, trained.inputs.shape[1])).save(test)


def measure(
    trained: Trained, chip: Chip, simulator: Simulator, settings: Mapping[str, Any], folder: Path
) -> None:
    """Writes measured.json, the program's listing, and the first sample's activity."""
    inputs, network = trained.inputs, trained.network("custom")
    basic = run_model(trained.network("basic"), inputs)
    require_same(basic.values[1:], trained.framework, ("The model of the basic export", "SpikingJelly"))
    program = compile_network(network, chip, trained.profile, settings["mapper"], settings["tiles"])
    result = run_verified(simulator, program, inputs, settings["stalled"])
    values = result.activity.values
    require_same(values[1:], trained.framework, ("The RTL", "SpikingJelly"))
    layers = []
    for index, layer in enumerate(network.layers):
        needs = [part.wiring.needs() for part in program.partition.parts if part.layer == index]
        layers.append(
            {
                "shape": layer.shape,
                "model": layer.model.name,
                "cores": len(needs),
                "events": np.count_nonzero(values[index + 1]) / len(inputs),
                **{name: max(each[name] for each in needs) for name in needs[0]},
            }
        )
    record = {
        "dataset": trained.dataset,
        "samples": len(inputs),
        "steps": program.steps,
        "spiking": network.layers[0].spiking,
        "accuracy": float(np.mean(values[-1][:, -1].argmax(axis=1) == trained.labels)),
        "cycles": result.cycles.tolist(),
        "load_cycles": result.load_cycles,
        "cores": chip.cores,
        "enabled_share": float(result.enabled_share),
        "input_events": np.count_nonzero(values[0]) / len(inputs),
        "compared": sum(each.size for each in values[1:]),
        "layers": layers,
    }
    write_text(folder / "program.txt", program.listing())
    with atomic_path(folder / "first_sample.npz") as scratch:
        np.savez_compressed(scratch, *(each[0] for each in values), label=trained.labels[0], format=FORMAT)
    write_record(folder / "measured.json", record)
