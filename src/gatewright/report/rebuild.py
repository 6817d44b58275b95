"""Calls the functions that turn experiments' measurements into tables and figures.

An experiment is the record that `add_tables` in common.smk keeps of it.
"""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from gatewright.errors import GatewrightError
from gatewright.loading import load_function


def write_tables(experiment: dict[str, Any]) -> None:
    inputs = {
        name: Path(paths) if isinstance(paths, str) else [Path(path) for path in paths]
        for name, paths in experiment["inputs"].items()
    }
    load_function(experiment["function"])(Path(experiment["folder"]), **inputs, **experiment["params"])
    print(f"Wrote the tables in {experiment['folder']}")


def write_all(experiments: list[dict[str, Any]], processes: int) -> None:
    if not experiments:
        raise GatewrightError(
            "No experiment has all of its measurements at this scale. Run the target `all` or one experiment"
            " first, or choose the scale that was run with `--config scale=...`."
        )
    # A process started any other way would run Snakemake's script again.
    with ProcessPoolExecutor(min(processes, len(experiments)), get_context("fork")) as pool:
        list(pool.map(write_tables, experiments))
