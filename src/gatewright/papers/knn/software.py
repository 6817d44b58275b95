"""The same searches by k-d tree libraries on one thread of this CPU."""

import platform
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from pykdtree.kdtree import KDTree as PyKdTree
from scipy.spatial import KDTree as SciPyTree

from gatewright.blocks.knn.clouds import Cloud
from gatewright.blocks.knn.exact import exact_neighbours, recall
from gatewright.papers.knn.scans import load_pair
from gatewright.records import Record

REPEATS = 5
# Each in its fastest form: pykdtree on float32, and SciPy without its search for medians.
_LIBRARIES: dict[str, tuple[Any, Callable[[Any], Any]]] = {
    "pykdtree": (np.float32, PyKdTree),
    "SciPy": (np.float64, lambda points: SciPyTree(points, balanced_tree=False, compact_nodes=False)),
}


class LibraryTime(Record):
    library: str
    points: int
    eps: float
    build_ms: float
    search_ms: float
    total_ms: float
    recall: float


class LibraryTimes(Record):
    processor: str
    sizes: list[LibraryTime]
    tolerances: list[LibraryTime]


def write_times(
    record: Path,
    scans: list[str | int],
    k: int,
    points: int,
    sizes: list[int],
    tolerances: list[float],
    seed: int,
) -> None:
    LibraryTimes(
        processor=_processor_name(),
        sizes=[row for count in [*sizes, None] for row in _time(*load_pair(scans, count, seed), k, [0])],
        tolerances=_time(*load_pair(scans, points, seed), k, [0, *tolerances]),
    ).save(record)


def _time(points: Cloud, queries: Cloud, k: int, tolerances: list[float]) -> list[LibraryTime]:
    """The best of REPEATS in processor time. A tolerance `eps` lets a neighbour be 1 + eps times too far."""
    rows, true = [], exact_neighbours(points, queries, k)
    for library, (number_type, build) in _LIBRARIES.items():
        given, asked = points.astype(number_type), queries.astype(number_type)
        for eps in tolerances:
            times = []
            for _ in range(REPEATS):
                start = time.process_time()
                tree = build(given)
                built = time.process_time()
                _, indices = tree.query(asked, k=k, eps=eps)
                times.append((built - start, time.process_time() - built))
            build_ms, search_ms = (1000 * np.min(times, axis=0)).tolist()
            found = indices.reshape(len(queries), k).astype(np.int64).clip(max=len(points) - 1)
            row = LibraryTime(
                library=library,
                points=len(points),
                eps=eps,
                build_ms=build_ms,
                search_ms=search_ms,
                total_ms=build_ms + search_ms,
                recall=recall(points, queries, found, true),
            )
            rows.append(row)
    return rows


def _processor_name() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    return named[1] if named else platform.processor() or platform.machine()
