"""Solves one network's roofline model both ways, and records the fronts and the time that each took."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewright.frontend.storage import load_network
from gatewright.papers.grid.exact import exact_front
from gatewright.papers.grid.genetic import Genome, genetic_front
from gatewright.papers.grid.roofline import Roofline
from gatewright.records import write_record
from gatewright.settings import Settings


def write_searches(network: Path, hardware: Settings, settings: Mapping[str, Any], path: Path) -> None:
    model = Roofline(load_network(network), hardware, settings["batches"])
    genome = Genome(model)

    def timed(search: Callable[[], NDArray[np.int64]]) -> dict[str, Any]:
        start = time.process_time()
        picks = search()
        return {"seconds": time.process_time() - start, "front": model.front(picks)}

    record = {
        "variables": genome.n_var,
        "peak_gops": model.peak_gops,
        "gigabytes_per_second": 1e-9 * hardware.streaming.bytes_per_cycle * model.hertz,
        "frame_bytes": model.frame_bytes,
        "exact": timed(lambda: exact_front(model)),
        "genetic": timed(lambda: genetic_front(genome, settings)),
    }
    write_record(path, record)
