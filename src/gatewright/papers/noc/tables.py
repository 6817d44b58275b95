"""The network's tables, figures and rows of the experiment `snn`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from gatewright.blocks.noc.topology import Topology
from gatewright.eda.synthesise import Synthesis
from gatewright.papers.noc.figures import LABELS, draw_curves, draw_links
from gatewright.papers.noc.studies import Curve, Curves, Mappers, Proof, Soak
from gatewright.report.claims import published
from gatewright.report.metrics import Metric
from gatewright.report.tables import write_table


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
    curves = {(each.cores, each.variant): each.traffic for each in map(Curves.load, noc_curves)}
    return [
        *_latency(folder, curves, dataset),
        *_mappers(folder, Mappers.load(noc_mappers), dataset),
        *_checks(folder, list(map(Soak.load, noc_soaks)), list(map(Proof.load, noc_proofs))),
        *_resources(folder, noc_resources),
    ]


def _cut(before: float, after: float) -> float:
    return 100 * (1 - after / before)


def _latency(
    folder: Path, curves: Mapping[tuple[int, str], Mapping[str, Curve]], dataset: str
) -> list[Metric]:
    draw_curves(folder / "noc_latency.png", curves)
    points, summary = [], []
    for (cores, variant), by_traffic in sorted(curves.items()):
        for name, curve in by_traffic.items():
            keys = {"cores": cores, "traffic": name, "network": LABELS[variant]}
            for load, mean, p99 in zip(curve.loads, curve.mean, curve.p99, strict=True):
                points.append(keys | {"load": load, "mean latency": mean, "99th percentile": p99})
            private = curves[cores, "private"][name].headline
            figures = {"saturation load": curve.saturation, "mean latency": curve.headline}
            summary.append(keys | figures | {"cut from private (%)": _cut(private, curve.headline)})
    for rows, stem in ((points, "noc_curves"), (summary, "noc_latency")):
        write_table(pd.DataFrame(rows).sort_values(["cores", "traffic"], kind="stable"), folder / stem)
    cores = max(cores for cores, _ in curves)

    def cut(metric: str, name: str, variant: str = "shared") -> list[Metric]:
        private, other = (curves.get((cores, each), {}).get(name) for each in ("private", variant))
        if not (private and other):
            return []
        value = _cut(private.headline, other.headline)
        data = dataset if name in ("recorded", "mapped") else ""
        return [Metric(metric, value, "%", "simulated", data, published("snn").get(metric))]

    metrics = cut("latency_cut_percent", "recorded")
    metrics += cut("latency_cut_deep_buffers_percent", "recorded", "deep")
    for (size, variant), by_traffic in sorted(curves.items()):
        if size == cores:
            latency = by_traffic["recorded"].headline
            metrics.append(Metric(f"noc_{variant}_latency_cycles", latency, "cycles", "simulated", dataset))
    for name in ("mapped", "uniform", "hot_spot", "bursty"):
        metrics += cut(f"latency_cut_{name}_percent", name)
    return metrics


def _mappers(folder: Path, record: Mappers, dataset: str) -> list[Metric]:
    rows, best = record.mappers, record.best
    dealt = rows["round_robin"]
    titles = {
        "round_robin": "round-robin",
        "ilp": "integer programme",
        "dp": "dynamic programme",
        "dp_with_input": "dynamic programme, input weighed too",
        "remapped": f"round-robin, then {record.moves} moves by the counters",
    }

    def cut(name: str, measure: str) -> float:
        return _cut(np.sum(getattr(dealt, measure)), np.sum(getattr(rows[name], measure)))

    table = [
        {
            "mapper": titles[name],
            "hops a spike": row.hops / row.deliveries,
            "hop cut (%)": cut(name, "hops"),
            "with input (%)": cut(name, "hops_with_input"),
            "link traffic cut (%)": cut(name, "link_packets"),
            "mean latency": row.latency,
            "solve time (s)": row.seconds,
            "gap (%)": None if row.gap is None else 100 * row.gap,
        }
        for name, row in rows.items()
    ]
    write_table(table, folder / "noc_mappers")
    maps = {titles[name]: rows[name].link_packets for name in dict.fromkeys(["round_robin", best])}
    draw_links(folder / "noc_links.png", Topology.of(record.cores), maps)
    values = [
        ("hop_cut_percent", cut(best, "hops"), "%", "modelled"),
        ("hop_cut_with_input_percent", cut("dp_with_input", "hops_with_input"), "%", "modelled"),
        ("remap_hop_cut_percent", cut("remapped", "hops"), "%", "modelled"),
        ("mapper_latency_cut_percent", cut(best, "latency"), "%", "simulated"),
        ("mapped_cores", len(dealt.cores), "cores", "modelled"),
    ]
    return [Metric(*row, dataset) for row in values]


def _checks(folder: Path, soaks: Sequence[Soak], proofs: Sequence[Proof]) -> list[Metric]:
    """A soak or proof that fails stops the workflow, so every record is of one that passed."""
    rows = [
        {
            "check": f"soak of {soak.cores} cores" + (", links crossing clocks" if soak.crossing else ""),
            "extent": f"{soak.packets:,} packets, {soak.deliveries:,} deliveries, {soak.cycles:,} cycles",
            "shown": "none lost, duplicated, changed, reordered or stuck",
        }
        for soak in soaks
    ]
    rows += [
        {
            "check": f"proof of a pool of {proof.ports} ports",
            "extent": f"{proof.channels} channels a port of {proof.depth} packets; all inputs and cycles",
            "shown": ", ".join(proof.proved),
        }
        for proof in proofs
    ]
    write_table(rows, folder / "noc_checks")
    return [
        Metric("soak_packets", sum(soak.packets for soak in soaks), "packets", "simulated"),
        Metric("pool_proved_ports", max(proof.ports for proof in proofs), "ports", "software"),
    ]


def _resources(folder: Path, paths: Sequence[Path]) -> list[Metric]:
    rows, metrics = [], []
    for path in paths:
        variant, _, size = path.parent.name.rpartition("_")
        cores, synthesis = int(size), Synthesis.load(path)
        lut, ff = synthesis.total.lut, synthesis.total.ff
        rows.append(
            {"network": LABELS[variant], "cores": cores, "LUT": lut, "FF": ff}
            | {"LUT a core": lut / cores, "FF a core": ff / cores, "logic (ns)": synthesis.logic_ns}
        )
        metrics.append(Metric(f"noc_{variant}_lut_per_core", lut / cores, "LUT", "synthesised"))
        if synthesis.logic_ns is not None:
            metrics.append(Metric(f"noc_{variant}_logic_ns", synthesis.logic_ns, "ns", "synthesised"))
    write_table(rows, folder / "noc_resources")
    return metrics
