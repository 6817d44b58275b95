"""The experiment's figures."""

from pathlib import Path

import pandas as pd

from gatewright.report.style import OURS, figure


def draw(
    folder: Path, studies: dict[str, pd.DataFrame], by_size: pd.DataFrame, by_tolerance: pd.DataFrame
) -> None:
    _cycles_and_recall(folder / "sizes.png", studies["sizes"], "points")
    _cycles_and_recall(folder / "neighbours.png", studies["neighbours"], "k")
    _techniques(folder / "techniques.png", studies["techniques"])
    _scaling(folder / "scaling.png", studies["scaling"])
    with figure(folder / "tradeoff.png", 1, 2, size=(10, 3.6)) as (tradeoff, times):
        tradeoff.semilogx(studies["tradeoff"]["total_ms"], studies["tradeoff"]["recall"], "o-", label="RTL")
        for library, rows in by_tolerance.groupby("library"):
            tradeoff.semilogx(rows["total_ms"], rows["recall"], "s-", label=library)
        tradeoff.set(title="Recall against time", xlabel="build and search (ms)", ylabel="recall")
        for mode, rows in studies["sizes"].groupby("mode"):
            times.semilogy(
                rows["points"],
                rows["total_ms"],
                "o-" if mode == "exact" else "o:",
                color=OURS,
                label=f"RTL, {mode}",
            )
        for number, (library, rows) in enumerate(by_size.groupby("library"), start=1):
            times.semilogy(rows["points"], rows["total_ms"], f"C{number}s-", label=f"{library}, exact")
        times.set(title="Time against size", xlabel="points", ylabel="build and search (ms)")
        tradeoff.legend()
        times.legend()


def _cycles_and_recall(path: Path, study: pd.DataFrame, along: str) -> None:
    with figure(path, 1, 2, size=(9, 3.4)) as (cycles, recall):
        for mode, rows in study.groupby("mode"):
            cycles.plot(rows[along], rows["search_cycles"] / 1000, "o-", label=f"search, {mode}")
            recall.plot(rows[along], rows["recall"], "o-", label=mode)
        cycles.plot(rows[along], rows["build_cycles"] / 1000, "o-", label="build")
        cycles.set(xlabel=along, ylabel="thousand cycles", ylim=(0, None))
        recall.set(xlabel=along, ylabel="recall against unrounded neighbours")
        cycles.legend()
        recall.legend()


def _techniques(path: Path, study: pd.DataFrame) -> None:
    with figure(path, 1, 2, size=(9, 3.6)) as row:
        for axes, phase in zip(row, ("build", "search"), strict=True):
            bars = axes.barh(study["setting"], study[f"{phase}_cycles"] / 1000, log=True)
            axes.bar_label(bars, fmt="{:,.0f}", padding=2)
            axes.set(title=phase.capitalize(), xlabel="thousand cycles")
            axes.margins(x=0.15)
            axes.invert_yaxis()
        row[1].set_yticks([])


def _scaling(path: Path, study: pd.DataFrame) -> None:
    with figure(path, 1, 2, size=(9, 3.4)) as row:
        for axes, along in zip(row, ("channels", "branches"), strict=True):
            rows = study[study["setting"] == along]
            for phase in ("build", "search"):
                axes.plot(rows[along].astype(str), rows[f"{phase}_cycles"] / 1000, "o-", label=phase)
            axes.set(xlabel=along, ylabel="thousand cycles", ylim=(0, None))
            axes.legend()
