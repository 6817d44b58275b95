"""The detector's metrics and tables, from its stored measurements."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gatewright.papers.detector.figures import draw_boxes, draw_techniques
from gatewright.papers.detector.records import Scores, Simulated
from gatewright.papers.detector.stages import ON_HARDWARE, SCORED, STAGES
from gatewright.report.metrics import Metric, metric_rows, write_metrics
from gatewright.report.resources import quoted_clock_mhz, write_resources
from gatewright.report.tables import named_rows, write_table

GATING = "+ gating"


def write_tables(
    folder: Path,
    scores: list[Path],
    simulated: list[Path],
    pictures: Path,
    synthesis: Path,
    device: str | dict[str, Any],
    clock_mhz: float,
) -> None:
    scored = dict(zip(SCORED, map(Scores.load, scores), strict=True))
    runs = dict(zip(ON_HARDWARE, map(Simulated.load, simulated), strict=True))
    final, run, dense_run = scored["mixed"], runs["mixed"], runs["quantised"]
    dataset, quoted_mhz = final.dataset, quoted_clock_mhz(synthesis, clock_mhz)

    techniques = _techniques(scored, runs, quoted_mhz)
    write_table(techniques, folder / "techniques")
    layers = pd.DataFrame(map(dict, run.layers), index=pd.RangeIndex(1, len(run.layers) + 1, name="layer"))
    write_table(layers.rename(columns={"masked": "masked_bits", "plain": "plain_bits"}), folder / "layers")
    by_class = {STAGES[stage].title: record.test.ap50 for stage, record in scored.items()}
    write_table(pd.DataFrame(by_class, index=pd.Index(final.classes, name="class")), folder / "classes")
    draw_techniques(techniques, folder / "techniques.png")
    draw_boxes(np.load(pictures), final.classes, dataset, folder / "boxes.png")

    dense, ours = techniques.loc[STAGES["quantised"].title], techniques.loc[GATING]
    # mAP is the RTL's own if every test scene ran through it, and otherwise that of its bit-exact model.
    accuracy, basis = (run.test, "simulated") if run.test else (final.test, "software")
    float_map50 = scored["float"].test.map50
    rows = metric_rows(basis, dataset, map50=(accuracy.map50, "mAP"), map50_95=(accuracy.map, "mAP"))
    rows += metric_rows(
        "software",
        dataset,
        float_map50=(float_map50, "mAP"),
        map50_drop=(100 * (float_map50 - accuracy.map50), "points"),
        test_scenes=(final.test.scenes or 0, "count"),
        test_boxes=(final.test.boxes or 0, "count"),
        weight_memory_percent=(100 * ours["weight_kbit"] / dense["weight_kbit"], "% of dense"),
        weight_density_percent=(100 * layers["non_zero"].sum() / layers["weights"].sum(), "%"),
    )
    rows += metric_rows(
        "simulated",
        dataset,
        frames_per_second=(ours["frames_per_second"], "frames/s"),
        cycles_per_frame=(run.cycles_per_frame, "cycles"),
        latency_cycles=(run.latency_cycles, "cycles"),
        events_per_frame=(run.events_per_frame, "events"),
        dense_cycles_per_frame=(dense_run.cycles_per_frame, "cycles"),
        sparse_speedup=(ours["speedup"], "times"),
        mixed_steps_speedup=(runs["pruned"].cycles_per_frame / run.cycles_per_frame, "times"),
        busy_cycles_percent=(100 * run.weights_per_frame / run.cycles_per_frame, "%"),
        gated_updates_percent=(100 * (1 - run.additions_per_frame / run.ungated_updates), "%"),
        accumulator_updates_percent=(100 * run.additions_per_frame / dense_run.ungated_updates, "% of dense"),
    )
    rows += write_resources(synthesis, device, clock_mhz, folder / "resources")
    rows.append(Metric("clock_mhz", quoted_mhz, "MHz, nominal", "modelled"))
    write_metrics(rows, folder / "metrics.csv")


def _techniques(scored: dict[str, Scores], runs: dict[str, Simulated], clock_mhz: float) -> pd.DataFrame:
    rows = {}
    for stage, record in scored.items():
        row: dict[str, Any] = {"map50": record.test.map50, "map50_95": record.test.map}
        row["validation_map50"] = record.validation.map50 if record.validation else None
        if run := runs.get(stage):
            bits = sum(layer.plain if stage == "quantised" else layer.masked for layer in run.layers)
            row |= {
                "steps": " ".join(str(layer.steps) for layer in run.layers),
                "cycles_per_frame": run.cycles_per_frame,
                "frames_per_second": clock_mhz * 1e6 / run.cycles_per_frame,
                "speedup": runs["quantised"].cycles_per_frame / run.cycles_per_frame,
                "weight_kbit": bits / 1000,
                "accumulator_updates": run.ungated_updates,
            }
        rows[STAGES[stage].title] = row
    rows[GATING] = rows[STAGES["mixed"].title] | {"accumulator_updates": runs["mixed"].additions_per_frame}
    return named_rows(rows, "network")
