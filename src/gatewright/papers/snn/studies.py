"""A trained network's way through both exports, the compiler and the chip."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewright.blocks.snn import isa
from gatewright.blocks.snn.chip import Chip, write_design
from gatewright.blocks.snn.compiler import compile_network, profiled
from gatewright.blocks.snn.from_onnx import read_onnx
from gatewright.blocks.snn.host import require_layers_equal, run_verified
from gatewright.blocks.snn.lower import lower
from gatewright.blocks.snn.model import Values, run_model
from gatewright.blocks.snn.network import Network
from gatewright.blocks.snn.traffic import spike_trace
from gatewright.design import Design
from gatewright.eda.simulate import build_simulator
from gatewright.eda.verify import Mismatch
from gatewright.errors import GatewrightError
from gatewright.files import atomic_path, write_text
from gatewright.papers.snn.showcase import run_cases
from gatewright.records import FORMAT, Record, write_record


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

    def require_same(self, values: list[Values], source: str) -> None:
        """`values` are the input's and then each layer's."""
        try:
            require_layers_equal(values[1:], self.framework)
        except Mismatch as mismatch:
            raise GatewrightError(f"{source} differs from SpikingJelly: {mismatch}.") from None


class LayerUse(Record):
    """The sizes are those of the layer's fullest core."""

    shape: tuple[int, ...]
    model: str
    cores: int
    events: float
    neurons: int
    axons: int
    synapses: int
    words: int


class Measured(Record):
    dataset: str
    samples: int
    steps: int
    spiking: bool
    accuracy: float
    cycles: list[int]
    load_cycles: int
    cores: int
    enabled_share: float
    input_events: float
    compared: int
    layers: list[LayerUse]


def write_chip(folder: Path, sizes: Mapping[str, Any]) -> None:
    write_design(Chip(**sizes), folder)


def record_traffic(
    trained: Path, sizes: Mapping[str, Any], tiles: list[Any], profile: Path, test: Path
) -> None:
    """The spikes of the profile, and of as many test samples, between the parts of the network."""
    data = Trained.load(trained)
    network = data.network("custom")
    partition, trace = profiled(network, Chip(**sizes), data.profile, tiles)
    trace.save(profile)
    activity = run_model(network, data.inputs[: len(data.profile)])
    spike_trace(partition, activity, isa.period(network.layers, data.inputs.shape[1])).save(test)


def run_showcase(rtl: Path, simulator: Path, sizes: Mapping[str, Any], steps: int, record: Path) -> None:
    rows = run_cases(build_simulator(Design.load(rtl), simulator), Chip(**sizes), steps)
    write_record(record, {"rows": rows})


def measure(
    trained: Path,
    rtl: Path,
    simulator: Path,
    sizes: Mapping[str, Any],
    mapper: str,
    tiles: list[Any],
    stalled: int,
    record: Path,
    first_sample: Path,
    listing: Path,
) -> None:
    """Classify the test samples on the RTL, spike for spike as SpikingJelly did."""
    data, chip = Trained.load(trained), Chip(**sizes)
    inputs, network = data.inputs, data.network("custom")
    data.require_same(run_model(data.network("basic"), inputs).values, "The model of the basic export")
    program = compile_network(network, chip, data.profile, mapper, tiles)
    result = run_verified(build_simulator(Design.load(rtl), simulator), program, inputs, stalled)
    values = result.activity.values
    data.require_same(values, "The RTL")
    layers = []
    for index, layer in enumerate(network.layers):
        needs = [part.wiring.needs() for part in program.partition.parts if part.layer == index]
        most = {name: max(each[name] for each in needs) for name in needs[0]}
        events = np.count_nonzero(values[index + 1]) / len(inputs)
        layers.append(
            LayerUse(shape=layer.shape, model=layer.model.name, cores=len(needs), events=events, **most)
        )
    write_text(listing, program.listing())
    with atomic_path(first_sample) as scratch:
        np.savez_compressed(scratch, *(each[0] for each in values), label=data.labels[0], format=FORMAT)
    Measured(
        dataset=data.dataset,
        samples=len(inputs),
        steps=program.steps,
        spiking=network.layers[0].spiking,
        accuracy=float(np.mean(values[-1][:, -1].argmax(axis=1) == data.labels)),
        cycles=result.cycles.tolist(),
        load_cycles=result.load_cycles,
        cores=chip.cores,
        enabled_share=result.enabled_share,
        input_events=np.count_nonzero(values[0]) / len(inputs),
        compared=sum(each.size for each in values[1:]),
        layers=layers,
    ).save(record)
