"""The tables and metrics.csv of `mlperf`, from each model's build and comparison."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gatewright.compiler.metrics import Metrics
from gatewright.eda.synthesise import Synthesis
from gatewright.papers.mlperf.figures import draw_latency
from gatewright.papers.mlperf.studies import Comparison
from gatewright.report.claims import published
from gatewright.report.metrics import Metric, metric_rows, write_metrics
from gatewright.report.resources import RESOURCES
from gatewright.report.tables import named_rows, write_table
from gatewright.targets.devices import load_device

_LUTS_PER_SLICE = 4
"""A slice also has one CARRY4."""
_MOST_CARRY_SHARE, _MOST_BRAM_SHARE = 0.7, 0.95
_INPUTS = {
    "cifar": "the CIFAR-10 test images that it was calibrated on",
    "keywords": "MLPerf's keyword inputs",
}


@dataclass(frozen=True)
class Result:
    build: Metrics
    synthesis: Synthesis
    comparison: Comparison
    spec: Mapping[str, Any]

    @property
    def latency_us(self) -> float:
        return self.build.latency_cycles / self.build.clock_mhz

    @property
    def inputs(self) -> str:
        return _INPUTS.get(
            self.spec.get("data") or "", "seeded noise" if self.spec.get("file") else "stand-in"
        )

    @property
    def carry_share(self) -> float:
        """Of the part's slices, those with a carry cell."""
        slices = load_device(self.synthesis.device).lut / _LUTS_PER_SLICE
        return self.synthesis.cells.get("CARRY4", 0) / slices

    @property
    def fits(self) -> bool:
        part, used = load_device(self.synthesis.device), self.synthesis.total
        has_room = used.bram36 <= _MOST_BRAM_SHARE * part.bram36 and self.carry_share <= _MOST_CARRY_SHARE
        return part.fits(used) and has_room


def write_tables(
    folder: Path,
    builds: list[Path],
    syntheses: list[Path],
    comparisons: list[Path],
    models: Mapping[str, Mapping[str, Any]],
) -> None:
    results = {
        name: Result(Metrics.load(build), Synthesis.load(synthesis), Comparison.load(comparison), spec)
        for (name, spec), build, synthesis, comparison in zip(
            models.items(), builds, syntheses, comparisons, strict=True
        )
    }
    theirs = published("mlperf")
    latency = named_rows(
        {name: _latency(result, theirs.get(f"{name}_latency_us")) for name, result in results.items()},
        "model",
    )
    write_table(latency, folder / "latency")
    write_table(
        named_rows({name: _resources(each) for name, each in results.items()}, "model"), folder / "resources"
    )
    write_table(
        named_rows({name: _outputs(each) for name, each in results.items()}, "model"), folder / "outputs"
    )
    draw_latency(latency, folder / "latency.png")
    rows = [row for name, result in results.items() for row in _metrics(name, result)]
    rows.append(
        Metric(
            "mismatches", sum(each.comparison.mismatches for each in results.values()), "count", "simulated"
        )
    )
    rows.append(Metric("fits", int(all(each.fits for each in results.values())), "bool", "synthesised"))
    write_metrics(rows, folder / "metrics.csv", theirs)


def _latency(result: Result, published_us: float | str | None) -> dict[str, Any]:
    build = result.build
    return {
        "ours in simulation, µs": result.latency_us,
        "published on a board, µs": published_us,
        "cycles": build.latency_cycles,
        "predicted": build.predicted_latency_cycles,
        "nominal MHz": build.clock_mhz,
        "logic ns": build.logic_ns,
        "cycles per frame": build.cycles_per_frame,
    }


def _resources(result: Result) -> dict[str, Any]:
    used = {unit: getattr(result.synthesis.total, name) for name, unit in RESOURCES.items()}
    return used | {"slices with carry, %": 100 * result.carry_share, "fits": "yes" if result.fits else "no"}


def _outputs(result: Result) -> dict[str, Any]:
    comparison = result.comparison
    return {
        "inputs": result.inputs,
        "run on the RTL": comparison.samples,
        "distinct outputs": comparison.distinct_outputs,
        "mismatches": comparison.mismatches,
        "accuracy": comparison.accuracy,
    }


def _metrics(name: str, result: Result) -> Iterator[Metric]:
    build, comparison, prefix = result.build, result.comparison, f"{name}_"
    simulated = {
        "latency_us": (result.latency_us, "µs"),
        "latency_cycles": (build.latency_cycles, "cycles"),
        "cycles_per_frame": (build.cycles_per_frame, "cycles"),
        "samples": (comparison.samples, "count"),
        "mismatches": (comparison.mismatches, "count"),
    }
    if comparison.accuracy is not None:
        simulated["accuracy"] = (comparison.accuracy, "fraction")
    yield from metric_rows("simulated", result.inputs, prefix, **simulated)
    yield Metric(f"{prefix}clock_mhz", build.clock_mhz, "MHz, nominal", "modelled", result.synthesis.device)
    synthesised = {key: (getattr(result.synthesis.total, key), unit) for key, unit in RESOURCES.items()}
    synthesised |= {"carry_share": (result.carry_share, "share"), "fits": (int(result.fits), "bool")}
    yield from metric_rows("synthesised", result.synthesis.device, prefix, **synthesised)
