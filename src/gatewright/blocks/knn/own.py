"""A user's clouds through the RTL, into a folder of results."""

from pathlib import Path
from typing import Any

import numpy as np

from gatewright.blocks.knn.clouds import Cloud
from gatewright.blocks.knn.design import TOP, write_design
from gatewright.blocks.knn.fixed import to_fixed
from gatewright.blocks.knn.host import Rig
from gatewright.blocks.knn.measure import measure
from gatewright.blocks.knn.reference import NOBODY
from gatewright.blocks.knn.settings import Settings, Shape
from gatewright.files import atomic_path, require_only
from gatewright.paths import cache_dir
from gatewright.records import write_record

_OWN_FILES = ("indices.npy", "distances.npy", "metrics.json", "rtl", "rtl/gw_*.sv", "rtl/design.json")


def search_clouds(
    points: Cloud, queries: Cloud, settings: Settings, shape: Shape, step: float | None, folder: Path
) -> dict[str, Any]:
    """Write indices.npy, distances.npy, rtl/ and metrics.json, which is also returned."""
    _require_replaceable(folder)
    to_fixed(points, queries, step)  # refuses before the simulator is compiled
    with atomic_path(folder) as scratch:
        rig = Rig.load(write_design(scratch / "rtl", shape).folder, cache_dir() / "knn", shape, jobs=2)
        found, metrics = measure(rig, points, queries, settings, step)
        distances = np.sqrt(found.squared_distances.clip(min=0)) * metrics["step"]
        np.save(scratch / "indices.npy", found.indices)
        np.save(scratch / "distances.npy", np.where(found.indices == NOBODY, np.inf, distances))
        write_record(scratch / "metrics.json", metrics)
    return metrics


def _require_replaceable(folder: Path) -> None:
    patterns = _OWN_FILES if (folder / "rtl" / f"{TOP}.sv").exists() else ()
    own = (path for pattern in patterns for path in folder.glob(pattern))
    require_only(folder, own, "a search's results")
