"""The experiment's metrics, tables and roofline, from its measurements."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gatewright.errors import GatewrightError
from gatewright.papers.mobilenet import speed
from gatewright.records import read_record
from gatewright.report.claims import published
from gatewright.report.metrics import Metric, write_metrics
from gatewright.report.tables import write_table
from gatewright.targets.devices import ZYNQ_DRAM_BYTES_PER_SECOND
from gatewright.training.scores import interval

_MIB = 2**20


@dataclass(frozen=True)
class _Model:
    """A float network, its int8 form, and that form's run on the RTL."""

    facts: dict[str, Any]
    run: dict[str, Any]
    dataset: str
    labels: NDArray
    float_scores: NDArray
    int8_scores: NDArray

    def right(self, kind: str) -> NDArray:
        return (self.float_scores if kind == "float" else self.int8_scores).argmax(axis=1) == self.labels

    @property
    def agreement(self) -> float:
        return float(np.mean(self.float_scores.argmax(axis=1) == self.int8_scores.argmax(axis=1)))

    def loss(self, against: _Model, kind: str = "float") -> tuple[float, float, float]:
        """The points by which its int8 form is behind, with a 95% interval over the same photos."""
        lost = 100 * (against.right(kind).astype(float) - self.right("int8"))
        return float(lost.mean()), *interval(
            lambda drawn: lost[drawn].mean(), np.arange(len(lost)).astype(str)
        )


def write_tables(
    folder: Path,
    built: Path,
    synthesis: Path,
    outputs: Path,
    unpacked: Path,
    runs: Sequence[Path],
    ablations: Sequence[Path],
    models: Sequence[Path],
    floats: Sequence[Path],
    scores: Sequence[Path],
    second: Mapping[str, Any],
    comparable: bool,
) -> None:
    """The models are the general one at each size, then the farm's two. `runs` end in the ResNet's."""
    main, *others, resnet = map(read_record, [built, *runs])
    loaded = []
    for facts, run, floating, stored in zip(
        models, [main, *others], floats, map(np.load, scores), strict=True
    ):
        arrays = stored["labels"], np.load(floating), stored["outputs"]
        loaded.append(_Model(read_record(facts), run, str(stored["dataset"]), *arrays))
    *sizes, farm, pruned = loaded
    general, simulated, clock = sizes[0], np.load(outputs), main["clock_mhz"]
    if not np.array_equal(simulated, general.int8_scores[: len(simulated)]):
        raise GatewrightError("The engine's fast model differs from its RTL. Please report this fault.")

    def ms(run: Mapping[str, Any]) -> float:
        return run["latency_cycles"] / clock / 1e3

    def bandwidth(run: Mapping[str, Any]) -> float:
        return run["dram_bytes_per_frame"] / ms(run) * 1e3 / ZYNQ_DRAM_BYTES_PER_SECOND

    def row(name: str, model: _Model, kind: str, against: _Model) -> dict[str, Any]:
        found = {"model": name, "data set": model.dataset, "photos": len(model.labels)}
        found |= {"MiB": model.facts[f"{kind}_bytes"] / _MIB, "M MAC": model.facts["macs"] / 1e6}
        found["accuracy"] = model.right(kind).mean()
        if kind == "int8":
            found |= dict(zip(("points lost", "95% from", "95% to"), model.loss(against), strict=True))
            found["ms"] = ms(model.run)
        return found

    resnet_macs = sum(map(speed.macs, resnet["layers"]))
    rows = [
        *(row(kind, general, kind, general) for kind in ("float", "int8")),
        *(row(f"farm, {kind}", farm, kind, farm) for kind in ("float", "int8")),
        *(row(f"farm, pruned, {kind}", pruned, kind, farm) for kind in ("float", "int8")),
        {
            "model": f"{second['name']} at {second['size']}, int8",
            "M MAC": resnet_macs / 1e6,
            "ms": ms(resnet),
        },
    ]
    write_table(pd.DataFrame(rows), folder / "models")
    resolutions = [
        {
            "input": f"{model.facts['size']}x{model.facts['size']}",
            "M MAC": model.facts["macs"] / 1e6,
            "ms": ms(model.run),
            "DRAM MB a frame": model.run["dram_bytes_per_frame"] / 1e6,
            "share of 2 GB/s": bandwidth(model.run),
            "float accuracy": model.right("float").mean(),
            "int8 accuracy": model.right("int8").mean(),
        }
        for model in sizes
    ]
    write_table(pd.DataFrame(resolutions), folder / "resolution")

    paper = published("mobilenet") if comparable else {}
    stages = speed.stage_times(main, general.facts["size"])
    without = {path.name.partition(".")[0]: read_record(path) for path in ablations}
    speed.write_speed_tables(
        folder, main, read_record(synthesis), stages, without | {"packing": read_record(unpacked)}, paper
    )

    loss, low, high = general.loss(general)
    smaller, data = sizes[-1], general.dataset
    found: list[tuple[str, float, str, str, str]] = [
        ("latency_ms", ms(main), "ms", "simulated", data),
        ("latency_cycles", main["latency_cycles"], "cycles", "simulated", data),
        ("frames_per_second", main["frames_per_second"], "frames/s", "simulated", data),
        ("macs_per_cycle", general.facts["macs"] / main["latency_cycles"], "MAC/cycle", "simulated", data),
        ("gops", 2 * general.facts["macs"] / ms(main) / 1e6, "GOPS", "simulated", data),
        *((f"{stage}_ms", time, "ms", "simulated", data) for stage, time in stages.items()),
        ("photos_on_rtl", main["frames"], "photos", "simulated", data),
        ("float_accuracy", general.right("float").mean(), "share", "software", data),
        ("int8_accuracy", general.right("int8").mean(), "share", "software", data),
        ("accuracy_loss_points", loss, "points", "software", data),
        ("accuracy_loss_points_low", low, "points", "software", data),
        ("accuracy_loss_points_high", high, "points", "software", data),
        ("top1_agreement", general.agreement, "share", "software", data),
        ("float_mib", general.facts["float_bytes"] / _MIB, "MiB", "software", ""),
        ("int8_mib", general.facts["int8_bytes"] / _MIB, "MiB", "software", ""),
        ("mmacs", general.facts["macs"] / 1e6, "M MAC", "software", ""),
        ("bandwidth_use", bandwidth(main), "share", "simulated", data),
        ("smaller_input_bandwidth_use", bandwidth(smaller.run), "share", "simulated", data),
        ("smaller_input_latency_ms", ms(smaller.run), "ms", "simulated", data),
        ("smaller_input_loss_points", smaller.loss(general, "int8")[0], "points", "software", data),
        ("farm_accuracy", pruned.right("int8").mean(), "share", "software", farm.dataset),
        ("pruned_loss_points", pruned.loss(farm)[0], "points", "software", farm.dataset),
        ("pruned_mib", pruned.facts["int8_bytes"] / _MIB, "MiB", "software", farm.dataset),
        ("pruned_mmacs", pruned.facts["macs"] / 1e6, "M MAC", "software", farm.dataset),
        ("pruned_latency_ms", ms(pruned.run), "ms", "simulated", farm.dataset),
        ("second_network_ms", ms(resnet), "ms", "simulated", data),
        ("second_network_photos_on_rtl", resnet["frames"], "photos", "simulated", data),
        ("dsp_use", speed.dsp_use(main["layers"], main["latency_cycles"], main), "share", "simulated", data),
        *((name, main[name], name, "synthesised", "") for name in ("lut", "ff", "dsp", "bram36")),
        ("fits", int(main["fits"]), "yes or no", "synthesised", ""),
        ("logic_ns", main["logic_ns"], "ns", "synthesised", ""),
        ("clock_mhz", clock, "MHz, nominal", "synthesised", ""),
    ]
    write_metrics([Metric(*each, paper=paper.get(each[0])) for each in found], folder / "metrics.csv")
