"""What the detector's studies store for its tables."""

from pydantic import BaseModel

from gatewright.blocks.detector.host import Activity
from gatewright.records import Record


class Precision(BaseModel):
    map50: float
    map: float
    """The mean over IoUs from 0.5 to 0.95."""
    ap50: list[float | None]
    """For each class, or None if it has no boxes."""
    scenes: int | None = None
    boxes: int | None = None


class Scores(Record):
    dataset: str
    classes: tuple[str, ...]
    validation: Precision | None = None
    test: Precision


class LayerSize(BaseModel):
    inputs: int
    outputs: int
    stride: int
    steps: int
    weights: int
    non_zero: int
    masked: int
    """Bits of on-chip memory, as masks and non-zero values."""
    plain: int
    """The same as plain weights."""


class Simulated(Activity):
    lanes: int
    layers: list[LayerSize]
    test: Precision | None = None
    """Only if every test scene ran through the RTL."""

    @property
    def ungated_updates(self) -> float:
        """Without gating, every weight that is offered updates every lane."""
        return self.weights_per_frame * self.lanes
