"""What `gatewright build` prints for an engine."""

from pathlib import Path

from gatewright.records import read_record


def summary(folder: Path) -> str:
    metrics = read_record(folder / "metrics.json")
    lines = [f"{'operation':20}{'output':>14}{'MACs':>13}{'DRAM bytes':>12}{'cycles':>11}"]
    for layer in metrics["layers"]:
        name, macs = layer["name"], layer["array_macs"] + layer["depthwise_macs"]
        shape = "x".join(map(str, layer["output"]))
        lines.append(
            f"{name:20}{shape:>14}{macs:>13,}{layer['dram_bytes']:>12,}{metrics['operation_cycles'][name]:>11,}"
        )
    used = metrics if "lut" in metrics else metrics["predicted"]
    origin = f"by Yosys; longest logic path {metrics['logic_ns']:.2f} ns" if "lut" in metrics else "predicted"
    agreement = metrics["qonnx_executor"]
    return "\n".join(
        [
            *lines,
            "",
            f"An engine of {used['lut']:,} LUT, {used['ff']:,} FF, {used['dsp']} DSP and "
            f"{used['bram36']:g} bram36, {origin}.",
            f"{metrics['frames_per_second']:,.1f} frames/s at a nominal {metrics['clock_mhz']:g} MHz; "
            f"latency {metrics['latency_cycles']:,} cycles, from DRAM to DRAM.",
            f"Bit-exact on {metrics['frames']:,} inputs, with and without stalls. QONNX's executor agrees "
            f"on {agreement['samples']:,}, of which {agreement['samples_with_near_ties']:,} have near-ties.",
            *metrics["host"],
            f"The RTL and the program are in {folder / 'rtl'}; its README.md says how to run them.",
        ]
    )
