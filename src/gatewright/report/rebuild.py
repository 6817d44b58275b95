"""Calls the functions that turn experiments' measurements into tables and figures."""

from pathlib import Path
from typing import Any

from gatewright.errors import GatewrightError
from gatewright.sources import load_function


def write_all(experiments: list[dict[str, Any]]) -> None:
    """Each entry is the record that `add_tables` in common.smk keeps of one experiment."""
    if not experiments:
        raise GatewrightError(
            "No experiment has all of its measurements at this scale. Run the target `all` or one experiment"
            " first, or choose the scale that was run with `--config scale=...`."
        )
    for experiment in experiments:
        inputs = {
            name: Path(paths) if isinstance(paths, str) else [Path(path) for path in paths]
            for name, paths in experiment["inputs"].items()
        }
        load_function(experiment["function"])(Path(experiment["folder"]), **inputs, **experiment["params"])
        print(f"Wrote the tables in {experiment['folder']}")
