"""What `gatewright build --kernels finn` prints at the end."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from gatewright.records import read_record

_COLUMNS = {"lut": "LUT", "ff": "FF", "dsp": "DSP", "bram36": "bram36"}


def summary(folder: Path) -> str:
    metrics = read_record(folder / "metrics.json")
    sweep, columns = metrics["sweep"], _COLUMNS if "lut" in metrics else {}

    def row(name: str, cycles: float, used: dict[str, Any], note: str) -> str:
        return f"{name:10}{cycles:>12,}{''.join(f'{used[key]:>9,g}' for key in columns)}  {note}"

    fit = (
        f"by Yosys; fits {metrics['device']}"
        if columns
        else f"{sweep['dsp']} DSPs; not synthesised, so it may not fit"
    )
    unlike = metrics["samples_unlike_the_original"]
    return "\n".join([
        f"{'layer':10}{'cycles':>12}{''.join(f'{title:>9}' for title in columns.values())}",
        *(row(layer["name"], layer["cycles"], layer, layer["kind"]) for layer in metrics["layers"]),
        row("total", metrics["cycles_per_frame"], metrics, fit),
        "",
        f"{metrics['frames_per_second']:,.0f} frames/s at a nominal {metrics['clock_mhz']:g} MHz, from "
        f"SetFolding with the target {sweep['target']:,} and mvau_wwidth_max {sweep['mvau_wwidth_max']:,}.",
        f"Bit-exact against FINN's own graph on {metrics['frames']:,} inputs, with and without stalls. "
        + (f"That graph differs from your model on {unlike:,} of them." if unlike else "Your model agrees."),
        f"The RTL is in {folder / 'rtl'}; its README.md describes the ports.",
    ])  # fmt: skip
