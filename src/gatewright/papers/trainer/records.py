"""What the trainer's studies store for its tables."""

from pydantic import BaseModel

from gatewright.blocks.trainer.setting import Activation
from gatewright.eda.route import Routing
from gatewright.eda.synthesise import Synthesis
from gatewright.records import Record


class Run(BaseModel):
    """One seed, trained to one criterion. Errors are in units of the scaled targets."""

    criterion: str
    seed: int
    converged: bool
    epochs: int
    half_sse: float
    mse: float
    max_error: float
    held_out_mse: float | None = None
    held_out_max_error: float | None = None
    cycles: int | None = None
    """Only for a run in RTL."""
    ms: float | None = None
    """Only for a run in software."""
    weights: list[float] = []
    curve: tuple[list[int], list[float]] = ([], [])
    """Some epochs, and half the summed squared error after each."""

    @property
    def cycles_per_epoch(self) -> float:
        assert self.cycles is not None
        return self.cycles / max(1, self.epochs)


class Runs(Record):
    runs: list[Run]
    fit: dict[str, list[list[float]]] = {}
    """The first run's outputs, in the targets' own units, for `training` and `held_out`."""


class TanhUnit(Record):
    activation: Activation
    codes: int
    max_error: float
    rms_error: float
    pieces: list[dict[str, str | float | None]]
    envelope: list[float]
    """The largest error in each of equal intervals from 0 to 8."""
    synthesis: Synthesis


class Implementation(Synthesis):
    routing: Routing | None = None
