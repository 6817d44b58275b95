"""The network's tables, figures and rows of the experiment `snn`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gatewright.blocks.noc.figures import LABELS, draw_curves, draw_links
from gatewright.blocks.noc.studies import HEADLINE, LOADS
from gatewright.blocks.noc.topology import Topology
from gatewright.records import read_record
from gatewright.report.claims import published
from gatewright.report.metrics import Metric
from gatewright.report.tables import write_table

_AT = LOADS.index(HEADLINE)
Curves = Mapping[tuple[int, str], Mapping[str, Any]]


def write_noc_tables(
    folder: Path,
    dataset: str,
    noc_curves: Sequence[Path],
    noc_mappers: Path,
    noc_soaks: Sequence[Path],
    noc_proofs: Sequence[Path],
    noc_resources: Sequence[Path],
) -> list[Metric]:
    """`dataset` names what the spike traces were recorded on."""
    curves = {(each["cores"], each["variant"]): each["traffic"] for each in map(read_record, noc_curves)}
    return [
        *_latency(folder, curves, dataset),
        *_mappers(folder, read_record(noc_mappers), dataset),
        *_checks(folder, list(map(read_record, noc_soaks)), list(map(read_record, noc_proofs))),
        *_resources(folder, list(map(read_record, noc_resources))),
    ]


def _cut(before: float, after: float) -> float:
    return 100 * (1 - after / before)


def _latency(folder: Path, curves: Curves, dataset: str) -> list[Metric]:
    draw_curves(folder / "noc_latency.png", curves)
    points, summary = [], []
    for (cores, variant), by_traffic in sorted(curves.items()):
        for name, curve in by_traffic.items():
            keys = {"cores": cores, "traffic": name, "network": LABELS[variant]}
            for load, mean, p99 in zip(curve["loads"], curve["mean"], curve["p99"], strict=True):
                points.append(keys | {"load": load, "mean latency": mean, "99th percentile": p99})
            private = curves[cores, "private"][name]["mean"][_AT]
            figures = {"saturation load": curve["saturation"], "mean latency": curve["mean"][_AT]}
            summary.append(keys | figures | {"cut from private (%)": _cut(private, curve["mean"][_AT])})
    for rows, stem in ((points, "noc_curves"), (summary, "noc_latency")):
        write_table(pd.DataFrame(rows).sort_values(["cores", "traffic"], kind="stable"), folder / stem)
    cores = max(cores for cores, _ in curves)

    def cut(metric: str, name: str, variant: str = "shared") -> list[Metric]:
        pair = [curves.get((cores, each), {}).get(name) for each in ("private", variant)]
        if not (pair[0] and pair[1]):
            return []
        value, data = (
            _cut(pair[0]["mean"][_AT], pair[1]["mean"][_AT]),
            dataset * (name in ("recorded", "mapped")),
        )
        return [Metric(metric, value, "%", "simulated", data, published("snn").get(metric))]

    return [
        *cut("latency_cut_percent", "recorded"),
        *cut("latency_cut_deep_buffers_percent", "recorded", variant="deep"),
        *(
            Metric(
                f"noc_{variant}_latency_cycles", each["recorded"]["mean"][_AT], "cycles", "simulated", dataset
            )
            for (size, variant), each in sorted(curves.items())
            if size == cores
        ),
        *(
            row
            for name in ("mapped", "uniform", "hot_spot", "bursty")
            for row in cut(f"latency_cut_{name}_percent", name)
        ),
    ]


def _mappers(folder: Path, record: Mapping[str, Any], dataset: str) -> list[Metric]:
    rows, best = record["mappers"], record["best"]
    dealt = rows["round_robin"]
    titles = {"round_robin": "round-robin", "ilp": "integer programme", "dp": "dynamic programme"}
    titles["dp_with_input"] = "dynamic programme, input weighed too"
    titles["remapped"] = f"round-robin, then {record['moves']} moves by the counters"

    def cut(name: str, measure: str) -> float:
        return _cut(np.sum(dealt[measure]), np.sum(rows[name][measure]))

    table = [
        {
            "mapper": titles[name],
            "hops a spike": row["hops"] / row["deliveries"],
            "hop cut (%)": cut(name, "hops"),
            "with input (%)": cut(name, "hops_with_input"),
            "link traffic cut (%)": cut(name, "link_packets"),
            "mean latency": row["latency"],
            "solve time (s)": row["seconds"],
            "gap (%)": None if row["gap"] is None else 100 * row["gap"],
        }
        for name, row in rows.items()
    ]
    write_table(pd.DataFrame(table), folder / "noc_mappers")
    maps = {titles[name]: rows[name]["link_packets"] for name in dict.fromkeys(["round_robin", best])}
    draw_links(folder / "noc_links.png", Topology.of(record["cores"]), maps)
    values = [
        ("hop_cut_percent", cut(best, "hops"), "%", "modelled"),
        ("hop_cut_with_input_percent", cut("dp_with_input", "hops_with_input"), "%", "modelled"),
        ("remap_hop_cut_percent", cut("remapped", "hops"), "%", "modelled"),
        ("mapper_latency_cut_percent", cut(best, "latency"), "%", "simulated"),
        ("mapped_cores", len(dealt["cores"]), "cores", "modelled"),
    ]
    return [Metric(*row, dataset) for row in values]


def _checks(
    folder: Path, soaks: Sequence[Mapping[str, Any]], proofs: Sequence[Mapping[str, Any]]
) -> list[Metric]:
    """A soak or proof that fails stops the workflow, so every record is of one that passed."""
    rows = [
        {
            "check": f"soak of {soak['cores']} cores" + ", links crossing clocks" * soak["crossing"],
            "extent": "{packets:,} packets, {deliveries:,} deliveries, {cycles:,} cycles".format(**soak),
            "shown": "none lost, duplicated, changed, reordered or stuck",
        }
        for soak in soaks
    ]
    rows += [
        {
            "check": "proof of a pool of {ports} ports".format(**proof),
            "extent": "{channels} channels a port of {depth} packets; all inputs and cycles".format(**proof),
            "shown": ", ".join(proof["proved"]),
        }
        for proof in proofs
    ]
    write_table(pd.DataFrame(rows), folder / "noc_checks")
    return [
        Metric("soak_packets", sum(soak["packets"] for soak in soaks), "packets", "simulated"),
        Metric("pool_proved_ports", max(proof["ports"] for proof in proofs), "ports", "software"),
    ]


def _resources(folder: Path, records: Sequence[Mapping[str, Any]]) -> list[Metric]:
    rows, metrics = [], []
    for record in records:
        cores, total, prefix = record["cores"], record["total"], f"noc_{record['variant']}"
        rows.append(
            {"network": LABELS[record["variant"]], "cores": cores, "LUT": total["lut"], "FF": total["ff"]}
            | {"LUT a core": total["lut"] / cores, "FF a core": total["ff"] / cores}
            | {"logic (ns)": record["logic_ns"]}
        )
        metrics.append(Metric(f"{prefix}_lut_per_core", total["lut"] / cores, "LUT", "synthesised"))
        metrics.append(Metric(f"{prefix}_logic_ns", record["logic_ns"], "ns", "synthesised"))
    write_table(pd.DataFrame(rows), folder / "noc_resources")
    return metrics
