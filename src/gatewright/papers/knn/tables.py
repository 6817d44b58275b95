"""The experiment's metrics and tables."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd

from gatewright.eda.clock import nominal_clock_mhz
from gatewright.eda.synthesise import Synthesis
from gatewright.papers.knn import figures
from gatewright.papers.knn.software import LibraryTimes
from gatewright.papers.knn.studies import Study
from gatewright.report.claims import published
from gatewright.report.metrics import Metric, metric_rows, write_metrics
from gatewright.report.tables import write_table

_RESULTS = ["build_cycles", "search_cycles", "total_cycles", "total_ms", "recall"]
_COLUMNS = {
    "scenes": ["pair", "mode", *_RESULTS, "fixed_point_recall"],
    "sizes": ["mode", "points", "queries", *_RESULTS, "cycles_per_n_log2_n"],
    "neighbours": ["mode", "k", "reach", *_RESULTS],
    "techniques": ["setting", "branches", "channels", *_RESULTS, "speedup", "read_mb", "bursts"],
    "scaling": ["branches", "channels", *_RESULTS[:-1], "gb_per_s"],
    "tradeoff": ["mode", "reach", "candidates", *_RESULTS, "fixed_point_recall"],
    "tuning": ["pair", "setting", "candidates", *_RESULTS],
}


def write_tables(
    folder: Path,
    measured: list[Path],
    cpu: Path,
    synthesis: list[Path],
    max_clock_mhz: float,
    comparable: bool,
) -> None:
    """The first synthesis is the design's. All times are at its clock, so rows differ by cycles alone."""
    designs = {path.parent.name: Synthesis.load(path) for path in synthesis}
    design = next(iter(designs.values()))
    assert design.logic_ns is not None
    clock_mhz = nominal_clock_mhz(max_clock_mhz, design.logic_ns)
    studies = {path.stem: _study(path, clock_mhz) for path in measured}
    for name, study in studies.items():
        write_table(study[_COLUMNS[name]], folder / name)

    resources = [{"part": part, **asdict(used)} for part, used in design.parts.items()]
    for name, each in designs.items():
        part = "whole design: {} branch(es), {} channel(s)".format(*name.split("x"))
        resources.append({"part": part, **asdict(each.total), "logic_ns": each.logic_ns})
    write_table(pd.DataFrame(resources), folder / "resources")

    software = LibraryTimes.load(cpu)
    by_size, by_tolerance = (pd.DataFrame(map(dict, rows)) for rows in (software.sizes, software.tolerances))
    times = by_size.pivot_table(index="points", columns="library", values="total_ms")
    ours = studies["sizes"].pivot_table(index="points", columns="mode", values="total_ms")
    beside = pd.concat([times, ours.add_prefix("rtl_")], axis=1).add_suffix("_ms")
    write_table(beside.assign(exact_speedup=times.min(axis=1) / ours["exact"]), folder / "cpu")
    write_table(by_tolerance, folder / "cpu_tradeoff")
    figures.draw(folder, studies, by_size, by_tolerance)

    rows = _searches(studies) + _against_cpu(studies["scenes"], by_tolerance, software.processor)
    rows += [Metric(name, used, "", "synthesised") for name, used in asdict(design.total).items()]
    rows += metric_rows(
        "synthesised", logic_ns=(design.logic_ns, "ns"), clock_mhz=(clock_mhz, "MHz, nominal")
    )
    write_metrics(rows, folder / "metrics.csv", published("knn") if comparable else None)


def _study(path: Path, clock_mhz: float) -> pd.DataFrame:
    study = pd.DataFrame(map(dict, Study.load(path).rows)).rename(columns={"label": "setting"})
    milliseconds = {
        f"{part}_ms": study[f"{part}_cycles"] / clock_mhz / 1000 for part in ("build", "search", "total")
    }
    return study.assign(
        **milliseconds,
        mode=np.where(study["exact"], "exact", "approximate"),
        speedup=study["total_cycles"].iloc[0] / study["total_cycles"],
        cycles_per_n_log2_n=study["total_cycles"] / (study["points"] * np.log2(study["points"])),
        read_mb=study["read_bytes"] / 1e6,
        gb_per_s=(study["read_bytes"] + study["written_bytes"]) / milliseconds["total_ms"] / 1e6,
    )


def _dataset(row: pd.Series) -> str:
    return f"{row['pair']}: {row['points']:,} points, {row['queries']:,} queries, k = {row['k']}"


def _searches(studies: dict[str, pd.DataFrame]) -> list[Metric]:
    def simulated(row: pd.Series, prefix: str, *columns: str) -> list[Metric]:
        units = {name: unit for name in columns for unit in ("ms", "cycles") if name.endswith(f"_{unit}")}
        values = {name: (row[name], units.get(name, "")) for name in columns}
        return metric_rows("simulated", _dataset(row), prefix, **values)

    scenes, techniques = studies["scenes"], studies["techniques"].set_index("setting")
    fast, sizes = scenes[~scenes["exact"]], studies["sizes"][~studies["sizes"]["exact"]]
    rows = simulated(scenes.iloc[0], "", *_RESULTS, "build_ms", "search_ms", "fixed_point_recall")
    rows += simulated(scenes.iloc[1], "exact_", "total_cycles", "total_ms", "recall", "fixed_point_recall")
    rows += simulated(fast.loc[fast["total_ms"].idxmax()], "worst_scene_", "total_ms")
    rows += simulated(fast.loc[fast["recall"].idxmin()], "worst_scene_", "recall")
    whole = sizes.iloc[-1]
    rows += simulated(whole, "whole_scan_", "points", "total_cycles", "total_ms", "recall")
    # At most 1 if, from every smaller size to the whole scan, cycles grow no faster than n log n.
    growth = whole["cycles_per_n_log2_n"] / sizes["cycles_per_n_log2_n"].iloc[:-1].min()
    rows.append(Metric("growth_over_n_log_n", growth, "", "simulated", _dataset(whole)))
    full = techniques.loc["+ branches"]
    return [*rows, Metric("speedup_over_baseline", full["speedup"], "", "simulated", _dataset(full))]


def _against_cpu(scenes: pd.DataFrame, by_tolerance: pd.DataFrame, processor: str) -> list[Metric]:
    """Exact against exact, and approximate against the fastest setting that recalls no less."""
    fast, exact = scenes.iloc[0], scenes.iloc[1]
    is_exact = by_tolerance["eps"] == 0
    exact_ms = by_tolerance["total_ms"][is_exact].min()
    fast_ms = by_tolerance["total_ms"][is_exact | (by_tolerance["recall"] >= fast["recall"])].min()
    return metric_rows(
        "software",
        f"{_dataset(fast)}; one thread of {processor}",
        cpu_ms=(fast_ms, "ms"),
        cpu_exact_ms=(exact_ms, "ms"),
        speedup_over_cpu=(fast_ms / fast["total_ms"], ""),
        exact_speedup_over_cpu=(exact_ms / exact["total_ms"], ""),
    )
