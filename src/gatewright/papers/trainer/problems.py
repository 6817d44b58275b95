"""What the trainer learns: the paper's two functions, or a user's samples."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise, product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewright.blocks.trainer.setting import Shape
from gatewright.errors import GatewrightError
from gatewright.papers.trainer.samples import read_columns
from gatewright.papers.trainer.settings import OwnData
from gatewright.records import read_record, write_record

Floats = NDArray[np.float64]
MAX_SAMPLES, MAX_OUTPUTS, MAX_WEIGHTS = 4096, 32, 1024
_ORDER_SEED = 0  # every seed sees the samples in the same shuffled order


@dataclass(frozen=True)
class Problem:
    name: str
    columns: list[str]
    """Inputs, then targets."""
    shape: Shape
    training: Floats
    held_out: Floats

    def scaled(self, rows: Floats) -> Floats:
        """Each column mapped so that the training samples span -1 to 1; a constant one becomes 0."""
        middle, half = (values[: rows.shape[1]] for values in self.scaling())
        return (rows - middle) / half

    def scaling(self) -> tuple[Floats, Floats]:
        low, high = self.training.min(axis=0) / 2, self.training.max(axis=0) / 2
        return low + high, np.where(high > low, high - low, 1.0)

    def initial_weights(self, seed: int) -> Floats:
        """Multiples of 1/64, so that software and every number format start from the very same weights."""
        return np.random.default_rng(seed).integers(-64, 65, self.shape.weights) / 64

    def save(self, path: Path) -> None:
        middle, half = self.scaling()
        arrays = {"training": self.training, "held_out": self.held_out, "middle": middle, "half_range": half}
        write_record(path, vars(self) | {name: array.tolist() for name, array in arrays.items()})

    @classmethod
    def load(cls, path: Path) -> Problem:
        content = read_record(path)
        columns = content["columns"]
        rows = (np.reshape(content[key], (-1, len(columns))) for key in ("training", "held_out"))
        return cls(content["name"], columns, Shape(*content["shape"]), *rows)


def t_function(x1: Floats, x2: Floats) -> Floats:
    t1 = np.sin(2 * np.pi * x1) + np.exp(x2)
    return t1**3 + t1**2 - 2.5 * t1


# Name to function, the names of its columns, the grid's axes and the hidden neurons.
FUNCTIONS: dict[str, tuple[Callable[..., Floats], list[str], list[Floats], int]] = {
    "sin": (np.sin, ["x", "sin x"], [np.linspace(-np.pi, np.pi, 31)], 6),
    "T": (t_function, ["x1", "x2", "T"], [np.linspace(0, 1, 10), np.linspace(0, 1, 7)], 12),
}


def paper_problem(name: str) -> Problem:
    """Trained on a grid, and scored on the middles of its cells."""
    function, columns, axes, hidden = FUNCTIONS[name]
    middles = [[(a + b) / 2 for a, b in pairwise(axis)] for axis in axes]
    grid, between = (np.array(list(product(*lists))) for lists in (axes, middles))
    training, held_out = (np.column_stack([points, function(*points.T)]) for points in (grid, between))
    shuffled = np.random.default_rng(_ORDER_SEED).permutation(training)
    return Problem(name, columns, Shape(len(axes), hidden, 1), shuffled, held_out)


def own_problem(data: OwnData) -> Problem:
    """A CSV file's samples, of which the share `held_out` is kept from training."""
    path, targets, hidden = Path(data.file).expanduser(), data.targets, data.hidden
    columns, rows = read_columns(path, data.inputs, targets)
    shape = Shape(len(columns) - len(targets), hidden, len(targets))
    if shape.outputs > MAX_OUTPUTS or shape.weights > MAX_WEIGHTS:
        raise GatewrightError(
            f"A {shape} network has {shape.weights:,} weights. The trainer takes {MAX_WEIGHTS:,} weights and "
            f"{MAX_OUTPUTS} targets at most: lower `hidden`, or list fewer `inputs`."
        )
    spare = round(data.held_out * len(rows))
    if not 2 <= len(rows) - spare <= MAX_SAMPLES:
        raise GatewrightError(
            f"{path} leaves {len(rows) - spare:,} samples to train on, and the trainer takes 2 to "
            f"{MAX_SAMPLES:,}. Change the number of rows, or `held_out`."
        )
    # Sorted first, so that the order of the file's rows does not matter.
    rows = np.random.default_rng(_ORDER_SEED).permutation(rows[np.lexsort(rows.T)])
    return Problem(path.stem, columns, shape, rows[spare:], rows[:spare])


def write_problem(problem: str, data: dict[str, Any] | None, record: Path) -> None:
    (own_problem(OwnData(**data)) if data else paper_problem(problem)).save(record)
