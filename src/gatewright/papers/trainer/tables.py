"""The trainer's metrics and tables, from its stored measurements."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from gatewright.eda.clock import nominal_clock_mhz
from gatewright.eda.synthesise import Synthesis
from gatewright.papers.trainer import figures
from gatewright.papers.trainer.problems import Problem
from gatewright.papers.trainer.records import Implementation, Run, Runs, TanhUnit
from gatewright.report.claims import published
from gatewright.report.metrics import Metric, write_metrics
from gatewright.report.tables import write_table
from gatewright.targets.devices import load_device

PAPER = {name.removeprefix("5csema5_"): value for name, value in published("trainer").items()}
ERRORS = ["half_sse", "mse", "max_error", "held_out_mse", "held_out_max_error"]
_USED = {"lut": "LUT", "alms": "ALM", "ff": "FF", "dsp": "DSP", "bram36": "bram36"}
_KEYS = ["problem", "setting", "criterion", "basis"]


def write_tables(
    folder: Path,
    problems: list[Path],
    runs: list[Path],
    software: list[Path],
    tanh: list[Path],
    syntheses: list[Path],
    routes: list[Path],
    clock_mhz: float,
    criteria: dict[str, float],
) -> None:
    """Measurements lie in folders named PROBLEM/SETTING. The last problem gives the headline figures."""
    tasks = {path.parent.name: Problem.load(path) for path in problems}
    trained = {(path.parents[1].name, path.parent.name): Runs.load(path) for path in runs}
    timed = {(path.parents[1].name, path.parent.name): Runs.load(path) for path in software}
    units = {path.stem: TanhUnit.load(path) for path in tanh}
    headline = list(tasks)[-1]

    resources = _resources([*syntheses, *routes], clock_mhz)
    # A setting's times are at its nominal clock on the first device that it was synthesised for.
    nominal = resources[resources["clock"] == "nominal"].drop_duplicates("setting")
    clocks_mhz = dict.fromkeys(units, clock_mhz)
    clocks_mhz.update(zip(nominal["setting"], nominal["clock_mhz"], strict=True))
    seeds = _seeds(trained, timed, clocks_mhz)
    summary = _summary(seeds)
    write_table(seeds, folder / "seeds")
    write_table(summary, folder / "training")
    write_table(resources, folder / "resources")
    write_table(_comparison(summary, resources, headline, next(iter(criteria))), folder / "comparison")
    write_table(_weights(tasks[headline], trained[headline, "fast"].runs), folder / "weights")

    rows = _training_metrics(summary, tasks, headline, criteria)
    rows += _resource_metrics(resources, summary, tasks[headline], headline)
    rows += _tanh(folder, units)
    write_metrics([row for row in rows if pd.notna(row.value)], folder / "metrics.csv")
    figures.tanh_errors(folder / "tanh.png", units)
    figures.learning_curves(folder / "learning.png", tasks, trained, clocks_mhz, criteria)
    figures.fitted_curves(folder / "fitted.png", tasks, trained)


def _seeds(
    trained: dict[tuple[str, str], Runs], timed: dict[tuple[str, str], Runs], clocks_mhz: dict[str, float]
) -> pd.DataFrame:
    rows = []

    def add(problem: str, setting: str, basis: str, run: Run, cycles: int | None = None) -> None:
        ms = run.ms if cycles is None else cycles / clocks_mhz[setting] / 1000
        rows.append(dict(run, problem=problem, setting=setting, basis=basis, cycles=cycles, ms=ms))

    for key, record in trained.items():
        simulated = [run for run in record.runs if run.cycles is not None]
        for run in simulated:
            add(*key, "simulated", run, run.cycles)
        if len(simulated) < len(record.runs):
            # Every epoch takes the same cycles, so the model's epochs give the time of all seeds.
            for run in record.runs:
                add(*key, "modelled", run, round(simulated[0].cycles_per_epoch * run.epochs))
    for key, record in timed.items():
        for run in record.runs:
            add(*key, "software", run)
    table = pd.DataFrame(rows).astype(dict.fromkeys(ERRORS, float))
    table["result"] = table["converged"].map({True: "converged", False: "stopped at the epoch limit"})
    return table[[*_KEYS, "seed", "result", "epochs", "cycles", "ms", *ERRORS]]


def _summary(seeds: pd.DataFrame) -> pd.DataFrame:
    """Medians over all seeds. One that did not converge counts with the time to its epoch limit."""
    groups = seeds.assign(converged=seeds["result"] == "converged").groupby(_KEYS, sort=False)
    counts = groups.agg(seeds=("seed", "size"), converged=("converged", "sum"))
    return counts.join(groups[["epochs", "cycles", "ms", *ERRORS]].median()).reset_index()


def _resources(paths: list[Path], clock_mhz: float) -> pd.DataFrame:
    rows = []
    for path in paths:
        built = Implementation.load(path)
        device = load_device(built.device)
        row: dict[str, Any] = asdict(built.total) | {
            "setting": path.parents[1].name,
            "device": device.name,
            "alms": _alms(built) if device.family == "cyclonev" else None,
            "fits": device.fits(built.total),
            "logic_ns": built.logic_ns,
        }
        if built.routing:
            row |= {"clock_mhz": built.routing.clock_mhz, "clock": "routed"}
        else:
            row |= {"clock_mhz": nominal_clock_mhz(clock_mhz, built.logic_ns), "clock": "nominal"}
        rows.append(row)
    return pd.DataFrame(rows, columns=["setting", "device", *_USED, "fits", "logic_ns", "clock_mhz", "clock"])


def _alms(synthesis: Synthesis) -> int:
    """An ALM holds two ALUTs."""
    return int(synthesis.total.lut + 1) // 2


def _comparison(summary: pd.DataFrame, resources: pd.DataFrame, problem: str, criterion: str) -> pd.DataFrame:
    chosen = (
        (summary["problem"] == problem)
        & (summary["criterion"] == criterion)
        & (summary["basis"] != "software")
    )
    table = summary[chosen].drop_duplicates("setting", keep="last")
    table = table[["setting", "criterion", "basis", "seeds", "converged", "epochs", "ms"]].assign(
        cycles_per_epoch=table["cycles"] / table["epochs"], times_fast=table["ms"] / table["ms"].iloc[0]
    )
    cyclone = resources[resources["device"] == "5csema5"][["setting", "alms", "ff", "dsp", "bram36"]]
    return table.merge(cyclone, how="left", on="setting")


def _weights(problem: Problem, runs: list[Run]) -> pd.DataFrame:
    """The run with the least error on the training samples."""
    inputs, hidden, _ = problem.shape
    neurons = [f"hidden {j}" for j in range(hidden)]
    links = [(neuron, source) for neuron in neurons for source in [*problem.columns[:inputs], "bias"]]
    links += [(target, source) for target in problem.columns[inputs:] for source in [*neurons, "bias"]]
    best = min(runs, key=lambda run: run.half_sse)
    return pd.DataFrame(links, columns=["to", "from"]).assign(weight=best.weights)


def _training_metrics(
    summary: pd.DataFrame, tasks: dict[str, Problem], headline: str, criteria: dict[str, float]
) -> list[Metric]:
    rows = []
    units = {"train_ms": "ms", "epochs": "epochs", "cycles": "cycles"} | dict.fromkeys(ERRORS, "")
    for run in summary.rename(columns={"ms": "train_ms"}).to_dict("records"):
        problem, setting, criterion, basis = (run[key] for key in _KEYS)
        # A name mentions only what sets it apart from the headline figure.
        differs = {
            problem: problem != headline,
            setting: setting != "fast",
            basis: basis != "simulated",
            "strict": criterion != next(iter(criteria)),
        }
        words = [word for word, needed in differs.items() if needed]
        dataset = (
            f"{tasks[problem].name}, median of {run['seeds']} seeds to {criterion} < {criteria[criterion]:g}"
        )
        comparable = problem == "T" and basis == "simulated" and setting != "baseline"
        for name, unit in (units | {"converged": "seeds"}).items():
            paper = PAPER.get(name) if comparable else None
            rows.append(Metric("_".join([*words, name]), run[name], unit, basis, dataset, paper))
    return rows


def _resource_metrics(
    resources: pd.DataFrame, summary: pd.DataFrame, task: Problem, headline: str
) -> list[Metric]:
    rows = []
    units = _USED | {"logic_ns": "ns"}
    for row in resources.to_dict("records"):
        setting, device = row["setting"], row["device"]
        prefix = "" if setting == "fast" else f"{setting}_"
        dataset = f"{task.shape} on {device}"
        comparable = headline == "T" and device == "5csema5" and setting != "baseline"
        for name, unit in units.items():
            paper = PAPER.get(name) if comparable else None
            rows.append(Metric(f"{prefix}{device}_{name}", row[name], unit, "synthesised", dataset, paper))
        if row["clock"] == "routed":
            run = summary[(summary["problem"] == headline) & (summary["setting"] == setting)].iloc[0]
            ms = run["cycles"] / row["clock_mhz"] / 1000
            rows.append(Metric(f"{prefix}routed_clock_mhz", row["clock_mhz"], "MHz", "routed", dataset))
            rows.append(
                Metric(f"{prefix}routed_train_ms", ms, "ms", "routed", f"{dataset}, to {run['criterion']}")
            )
    return rows


def _tanh(folder: Path, units: dict[str, TanhUnit]) -> list[Metric]:
    table, pieces, rows = [], [], []
    for setting, unit in units.items():
        cells = unit.synthesis.cells
        cost = {
            "alms": _alms(unit.synthesis),
            "multipliers": sum(count for cell, count in cells.items() if "_MUL" in cell),
            "block_rams": cells.get("MISTRAL_M10K", 0),
        }
        errors = {name: getattr(unit, name) for name in ("activation", "codes", "max_error", "rms_error")}
        table.append({"setting": setting, **errors, **cost})
        pieces += [{"setting": setting, **piece} for piece in unit.pieces]
        prefix = "tanh" if setting == "fast" else f"{setting}_tanh"
        paper = {} if unit.activation == "table" else PAPER
        dataset = f"all {unit.codes} input codes"
        bound = paper.get("tanh_max_error")
        rows.append(Metric(f"{prefix}_max_error", unit.max_error, "", "simulated", dataset, bound))
        rows += [
            Metric(f"{prefix}_{name}", value, name, "synthesised", "5csema5", paper.get(f"tanh_{name}"))
            for name, value in cost.items()
        ]
    write_table(pd.DataFrame(table), folder / "tanh")
    columns = ["setting", "breaks", "start", "end", "slope", "intercept", "error", "rtl_error"]
    write_table(pd.DataFrame(pieces, columns=columns), folder / "tanh_pieces")
    return rows
