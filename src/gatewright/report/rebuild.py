"""Calls the functions that turn experiments' measurements into tables and figures.

An experiment is the record that `add_tables` in common.smk keeps of it.
"""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from gatewright.errors import GatewrightError
from gatewright.loading import load_function
from gatewright.report.page import write_report
from gatewright.report.provenance import record_provenance


def write_tables(experiment: dict[str, Any]) -> None:
    inputs = {
        name: Path(paths) if isinstance(paths, str) else [Path(path) for path in paths]
        for name, paths in experiment["inputs"].items()
    }
    load_function(experiment["function"])(Path(experiment["folder"]), **inputs, **experiment["params"])
    print(f"Wrote the tables in {experiment['folder']}")


def write_results(experiment: dict[str, Any], settings: dict[str, Any], overridden: bool) -> None:
    """An experiment's tables, and the record of what is behind them."""
    write_tables(experiment)
    record_provenance(experiment["folder"], settings, overridden)


def write_all(experiments: list[dict[str, Any]], threads: int) -> None:
    """The tables of these experiments, and the report on them."""
    if not experiments:
        raise GatewrightError(
            "No experiment has all of its measurements at this scale. Run the target `all` or one experiment"
            " first, or choose the scale that was run with `--config scale=...`."
        )
    # A process started any other way would run Snakemake's script again.
    with ProcessPoolExecutor(min(threads, len(experiments)), get_context("fork")) as pool:
        list(pool.map(write_tables, experiments))
    write_report(experiments)
