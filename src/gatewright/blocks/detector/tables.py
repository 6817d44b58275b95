"""The detector's metrics, tables and figures, from its stored measurements."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.patches import Rectangle

from gatewright.blocks.detector.boxes import Detections
from gatewright.blocks.detector.stages import ON_HARDWARE, SCORED, STAGES
from gatewright.records import read_record
from gatewright.report.metrics import Metric, write_metrics
from gatewright.report.resources import write_resources
from gatewright.report.style import COLOURS, figure
from gatewright.report.tables import write_table

GATING = "+ gating"
_SHOWN_SCORE = 0.25
_PANELS = {
    "map50": "mAP at IoU 0.5",
    "cycles_per_frame": "Cycles a frame",
    "weight_kbit": "Weight memory (kbit)",
    "accumulator_updates": "Accumulator updates a frame",
}


def write_tables(
    folder: Path,
    scores: list[Path],
    simulated: list[Path],
    pictures: Path,
    synthesis: Path,
    device: str | dict[str, Any],
    clock_mhz: float,
) -> None:
    folder = Path(folder)
    scored = dict(zip(SCORED, map(read_record, scores), strict=True))
    runs = dict(zip(ON_HARDWARE, map(read_record, simulated), strict=True))
    final, run, dataset = scored["mixed"], runs["mixed"], scored["mixed"]["dataset"]

    ladder = _techniques(scored, runs, clock_mhz)
    write_table(ladder, folder / "techniques")
    layers = pd.DataFrame(run["layers"], index=pd.RangeIndex(1, len(run["layers"]) + 1, name="layer"))
    write_table(layers.rename(columns={"masked": "masked_bits", "plain": "plain_bits"}), folder / "layers")
    by_class = {STAGES[stage].title: record["test"]["ap50"] for stage, record in scored.items()}
    write_table(pd.DataFrame(by_class, index=pd.Index(final["classes"], name="class")), folder / "classes")
    _draw_techniques(ladder, folder / "techniques.png")
    _draw_boxes(np.load(pictures), final["classes"], dataset, folder / "boxes.png")

    twin, dense, ours = (
        ladder.loc[title] for title in (STAGES["float"].title, STAGES["quantised"].title, GATING)
    )
    # mAP is the RTL's own if every test scene ran through it, and otherwise that of its bit-exact model.
    accuracy, basis = (run["test"], "simulated") if "test" in run else (final["test"], "software")
    updates = ours["accumulator_updates"]
    ungated = run["weights_per_frame"] * run["lanes"]
    figures = [
        ("map50", accuracy["map50"], "mAP", basis),
        ("map50_95", accuracy["map"], "mAP", basis),
        ("float_map50", twin["map50"], "mAP", "software"),
        ("map50_drop", 100 * (twin["map50"] - accuracy["map50"]), "points", "software"),
        ("test_scenes", final["test"]["scenes"], "count", "software"),
        ("test_boxes", final["test"]["boxes"], "count", "software"),
        ("frames_per_second", ours["frames_per_second"], "frames/s", "simulated"),
        ("cycles_per_frame", ours["cycles_per_frame"], "cycles", "simulated"),
        ("latency_cycles", run["latency_cycles"], "cycles", "simulated"),
        ("events_per_frame", run["events_per_frame"], "events", "simulated"),
        ("dense_cycles_per_frame", dense["cycles_per_frame"], "cycles", "simulated"),
        ("sparse_speedup", ours["speedup"], "times", "simulated"),
        (
            "mixed_steps_speedup",
            runs["pruned"]["cycles_per_frame"] / run["cycles_per_frame"],
            "times",
            "simulated",
        ),
        ("weight_memory_percent", 100 * ours["weight_kbit"] / dense["weight_kbit"], "% of dense", "software"),
        ("weight_density_percent", 100 * layers["non_zero"].sum() / layers["weights"].sum(), "%", "software"),
        ("busy_cycles_percent", 100 * run["weights_per_frame"] / run["cycles_per_frame"], "%", "simulated"),
        ("gated_updates_percent", 100 * (1 - updates / ungated), "%", "simulated"),
        (
            "accumulator_updates_percent",
            100 * updates / dense["accumulator_updates"],
            "% of dense",
            "simulated",
        ),
    ]
    rows = [Metric(*row, dataset) for row in figures]
    rows += write_resources(synthesis, device, clock_mhz, folder / "resources")
    write_metrics([*rows, Metric("clock_mhz", clock_mhz, "MHz, nominal", "modelled")], folder / "metrics.csv")


def _techniques(scored: dict[str, Any], runs: dict[str, Any], clock_mhz: float) -> pd.DataFrame:
    """Until gating is added, every weight that is offered counts as an update of every lane."""
    rows = {}
    for stage, record in scored.items():
        row = {"map50": record["test"]["map50"], "map50_95": record["test"]["map"]}
        row["validation_map50"] = record.get("validation", {}).get("map50")
        if run := runs.get(stage):
            form = "plain" if stage == "quantised" else "masked"
            row |= {
                "steps": " ".join(str(layer["steps"]) for layer in run["layers"]),
                "cycles_per_frame": run["cycles_per_frame"],
                "frames_per_second": clock_mhz * 1e6 / run["cycles_per_frame"],
                "speedup": runs["quantised"]["cycles_per_frame"] / run["cycles_per_frame"],
                "weight_kbit": sum(layer[form] for layer in run["layers"]) / 1000,
                "accumulator_updates": run["weights_per_frame"] * run["lanes"],
            }
        rows[STAGES[stage].title] = row
    rows[GATING] = rows[STAGES["mixed"].title] | {"accumulator_updates": runs["mixed"]["additions_per_frame"]}
    return pd.DataFrame(list(rows.values()), index=pd.Index(list(rows), name="network"))


def _draw_techniques(ladder: pd.DataFrame, path: Path) -> None:
    with figure(path, 1, len(_PANELS), size=(12, 2.6)) as panels:
        for axes, (column, title) in zip(panels, _PANELS.items(), strict=True):
            values = ladder[column]
            labels = ["" if np.isnan(value) else f"{value:,.{3 * (value < 10)}f}" for value in values]
            axes.bar_label(axes.barh(ladder.index, values.fillna(0)), labels, padding=2)
            axes.set(title=title, xticks=[], xlim=(0, 1.45 * values.max() or 1))
            axes.invert_yaxis()
            axes.tick_params(labelleft=axes is panels[0])


def _draw_boxes(pictures: Any, classes: list[str], dataset: str, path: Path) -> None:
    count = sum(name.startswith("counts") for name in pictures)
    with figure(path, 1, count, size=(6 * count, 5)) as panels:
        panels[0].figure.suptitle(f"Boxes from the RTL (solid) and true boxes (dashed): {dataset}")
        for index, axes in enumerate(panels):
            counts, boxes, labels, scores, truth = (
                pictures[f"{name}{index}"] for name in ("counts", "boxes", "labels", "scores", "truth")
            )
            height, width, _ = counts.shape
            axes.imshow(counts.sum(axis=2), cmap="Greys", vmin=0, vmax=4, extent=(0, width, height, 0))
            axes.set(xticks=[], yticks=[], xlim=(0, width), ylim=(height, 0))
            for box in truth:
                axes.add_patch(Rectangle(box[:2], *box[2:] - box[:2], fill=False, color=COLOURS[2], ls="--"))
            for box, label, score in Detections(boxes, labels, scores).best(_SHOWN_SCORE):
                text = f"{classes[label]}: {score:.2f}"
                axes.add_patch(Rectangle(tuple(box[:2]), *box[2:] - box[:2], fill=False, color=COLOURS[3]))
                axes.text(box[0], max(box[1] - 2, height / 30), text, color=COLOURS[3], clip_on=True)
