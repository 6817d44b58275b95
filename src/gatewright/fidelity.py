"""What rounding has cost: the one measure, and limit, for everything that Gatewright itself quantises."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from gatewright.errors import GatewrightError

OutputKind = Literal["labels", "logit", "regression", "map"]
DEFAULT_MAX_LOSS = 5.0
"""In percent. The setting `max_loss` and the option --max-loss raise it."""


@dataclass(frozen=True)
class Loss:
    kind: OutputKind
    percent: float

    def __str__(self) -> str:
        if self.kind in ("labels", "logit"):
            return f"{self.percent:.1f}% of the decisions differ from the float model's"
        return f"the outputs differ from the float model's by {self.percent:.1f}% (RMS)"

    def require_within(self, max_loss: float, cause: str, remedy: str) -> None:
        """`cause` names what was rounded, or the layers to blame."""
        if not self.percent <= max_loss:
            raise GatewrightError(
                f"{cause}: {self}, and the limit is {max_loss:g}%. {remedy}, or accept it with --max-loss."
            )


def measure_loss(expected: NDArray, found: NDArray, kind: OutputKind | None = None) -> Loss:
    """How far `found` is from the float model's outputs, both [sample, ...]. The shape suggests the kind."""
    expected, found = np.asarray(expected, float), np.asarray(found, float)
    rows, found_rows = expected.reshape(len(expected), -1), found.reshape(len(found), -1)
    if kind is None and sum(size > 1 for size in expected.shape[1:]) > 1:
        kind = "map"
    kind = kind or ("logit" if rows.shape[1] == 1 else "labels")
    if kind == "labels":
        return Loss(kind, 100 * float(np.mean(rows.argmax(1) != found_rows.argmax(1))))
    if kind == "logit":
        return Loss(kind, 100 * float(np.mean((rows > 0) != (found_rows > 0))))
    return Loss(kind, 100 * float(np.sqrt(np.mean((rows - found_rows) ** 2)) / (rows.std() or 1)))
