"""The engine's roofline, with each operation of the network on it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gatewright.engine.hardware import Engine
from gatewright.papers.mobilenet.speed import macs
from gatewright.report.style import COLOURS, PAPER, figure
from gatewright.report.tables import Row
from gatewright.targets.devices import ZYNQ_DRAM_BYTES_PER_SECOND


def draw_roofline(path: Path, built: Row, unfused: Row) -> None:
    clock_ghz = built["clock_mhz"] / 1e3

    def point(layers: Sequence[Row], cycles: int) -> tuple[float, float]:
        operations = 2 * sum(map(macs, layers))
        return operations / sum(layer["dram_bytes"] for layer in layers), operations / cycles * clock_ghz

    with figure(path) as axes:
        intensity, peak = (
            np.geomspace(0.5, 3e4, 400),
            2 * Engine(**built["engine"]).macs_per_cycle * clock_ghz,
        )
        roof = np.minimum(intensity * ZYNQ_DRAM_BYTES_PER_SECOND / 1e9, peak)
        axes.loglog(intensity, roof, color=PAPER, label="DRAM and multipliers")
        for name, run, colour in (("fused", built, COLOURS[0]), ("not fused", unfused, COLOURS[1])):
            layers = [layer for layer in run["layers"] if macs(layer)]
            points = [point([layer], run["operation_cycles"][layer["name"]]) for layer in layers]
            axes.scatter(
                *zip(*points, strict=True), s=12, color=colour, alpha=0.6, label=f"operations, {name}"
            )
            whole = point(run["layers"], run["latency_cycles"])
            axes.scatter(*whole, s=140, marker="*", color=colour, edgecolors="black", label=f"frame, {name}")
        axes.set(xlabel="operations per DRAM byte", ylabel="GOPS", title="The engine's roofline")
        axes.legend(loc="lower right")
