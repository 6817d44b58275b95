"""Solves one network's roofline model both ways, and records the fronts and the time that each took."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gatewright.frontend.storage import load_network
from gatewright.papers.grid.exact import exact_front
from gatewright.papers.grid.genetic import Genome, genetic_front
from gatewright.papers.grid.measurements import Searches, Solution
from gatewright.papers.grid.roofline import Picks, Roofline
from gatewright.papers.grid.settings import Search
from gatewright.settings import Settings


def write_searches(network: Path, record: Path, hardware: dict[str, Any], search: dict[str, Any]) -> None:
    """`network` is a build's folder of that name."""
    settings = Search(**search)
    model = Roofline(load_network(network / "network.onnx"), Settings(**hardware), settings.batches)
    genome = Genome(model)

    def timed(solve: Callable[[], Picks]) -> Solution:
        start = time.process_time()
        picks = solve()
        return Solution(seconds=time.process_time() - start, front=model.front(picks))

    Searches(
        variables=genome.n_var,
        peak_gops=model.peak_gops,
        gigabytes_per_second=model.gigabytes_per_second,
        frame_bytes=model.frame_bytes,
        exact=timed(lambda: exact_front(model)),
        genetic=timed(lambda: genetic_front(genome, settings)),
    ).save(record)
