"""Where the engine's time and resources go: by stage, by operation and by optimisation."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from gatewright.engine.hardware import TERMS, Engine
from gatewright.report.resources import RESOURCES
from gatewright.report.tables import Row, write_table

_STAGES = {
    "first_convolution": "normalisation and first convolution",
    "early_blocks": "blocks 1-3",
    "late_blocks": "later blocks",
    "classifier": "last convolution, pooling and classifier",
}
_OPTIMISATIONS = {
    "fusion": "no fusion: every tensor through DRAM",
    "prefetch": "no prefetch: weights load while the array waits",
    "reordering": "no reordering: weights gathered as the model has them",
    "packing": "no packing: one product a DSP, the others in LUTs",
}


def macs(layer: Row) -> int:
    return layer["array_macs"] + layer["depthwise_macs"]


def dsp_use(layers: Sequence[Row], cycles: int, built: Row) -> float:
    """The model's products in the array's DSPs, over the most that they could make."""
    return sum(layer["dsp_macs"] for layer in layers) / (cycles * Engine(**built["engine"]).dsp_lanes * TERMS)


def _stage(layer: Row, size: int) -> str:
    """Blocks 1 to 3 are the sequences of inverted residuals that end at an eighth of the input's size."""
    part = layer["node"].split("/")[1]
    if part == "blocks":
        return "early_blocks" if 8 * layer["output"][0] >= size else "late_blocks"
    return "first_convolution" if part == "stem" else "classifier"


def stage_times(built: Row, size: int) -> dict[str, float]:
    times = dict.fromkeys(_STAGES, 0.0)
    for layer in built["layers"]:
        times[_stage(layer, size)] += built["operation_cycles"][layer["name"]] / built["clock_mhz"] / 1e3
    return times


def write_speed_tables(
    folder: Path,
    built: Row,
    synthesis: Row,
    stages: Mapping[str, float],
    without: Mapping[str, Row],
    paper: Row,
) -> None:
    rows = [
        {"stage": _STAGES[key], "ms": ms, "article's ms": paper.get(f"{key}_ms")}
        for key, ms in stages.items()
    ]
    rows.append({"stage": "frame", "ms": sum(stages.values()), "article's ms": paper.get("latency_ms")})
    write_table(rows, folder / "stages")

    parts = {
        "control and parameters" if name == "top" else name: used for name, used in synthesis["parts"].items()
    }
    parts["total"] = synthesis["total"]
    if paper:
        parts["the article's"] = paper
    rows = [{"part": name} | {key: used[key] for key in RESOURCES} for name, used in parts.items()]
    write_table(rows, folder / "resources")

    engine, cycles = Engine(**built["engine"]), built["operation_cycles"]
    rows = [
        {
            "operation": layer["name"],
            "output": "x".join(map(str, layer["output"])),
            "M MAC": macs(layer) / 1e6,
            "cycles": (spent := cycles[layer["name"]]),
            "DSP use": dsp_use([layer], spent, built),
            "depthwise engine use": layer["depthwise_macs"] / (9 * engine.lanes * spent),
            "DRAM bytes": layer["dram_bytes"],
        }
        for layer in built["layers"]
    ]
    write_table(rows, folder / "layers")

    variants = {"all": built} | {text: without[key] for key, text in _OPTIMISATIONS.items()}
    rows = []
    for name, run in variants.items():
        # A run with no resources of its own is another program on the same RTL.
        hardware = run if "predicted" in run else built
        rows.append(
            {
                "optimisations": name,
                "cycles": run["latency_cycles"],
                "times slower": run["latency_cycles"] / built["latency_cycles"],
                "DRAM MB": run["dram_bytes_per_frame"] / 1e6,
                "LUT": hardware.get("lut"),
                "DSP": hardware.get("dsp"),
            }
        )
    write_table(rows, folder / "optimisations")
