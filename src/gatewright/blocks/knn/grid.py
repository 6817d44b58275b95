"""The grid of 15-bit coordinates on which the RTL searches, and what rounding to it costs."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gatewright.blocks.knn.clouds import Cloud
from gatewright.blocks.knn.exact import exact_neighbours, squared_distances
from gatewright.blocks.knn.reference import Neighbours
from gatewright.blocks.knn.settings import MAX_COORDINATE
from gatewright.errors import GatewrightError
from gatewright.fidelity import Loss

_MAX_SPAN = 1e100
# A point that is at most this share farther than the true neighbour is a near-tie, and no loss.
_NEAR_TIE = 0.05
# A stray lies _STRAY_FACTOR times as far from the middle as _BULK_SHARE of each cloud does.
_BULK_SHARE, _STRAY_FACTOR = 0.95, 4


@dataclass(frozen=True)
class Grid:
    origin: Cloud
    step: float

    def snap(self, cloud: Cloud) -> Cloud:
        """Whole numbers of steps from the origin. Nothing is clipped."""
        return np.rint((cloud - self.origin) / self.step)

    def holds(self, cloud: Cloud) -> NDArray[np.bool_]:
        snapped = self.snap(cloud)
        return ((snapped >= 0) & (snapped <= MAX_COORDINATE)).all(axis=1)


class GridLoss(Loss):
    def __str__(self) -> str:
        if self.kind == "labels":
            return f"{self.percent:.1f}% of the neighbours are not the true ones"
        return f"the distances are off by {self.percent:.1f}% (RMS)"


def fit_grid(points: Cloud, queries: Cloud, step: float | None = None) -> Grid:
    """A grid that holds both clouds; by default the finest."""
    both = np.concatenate([points, queries])
    if np.abs(both).max() > _MAX_SPAN:
        raise GatewrightError(f"The clouds reach past {_MAX_SPAN:g}, too far to square. Remove stray points.")
    span = float(np.ptp(both, axis=0).max())
    if step is not None and not (math.isfinite(step) and step > 0):
        raise GatewrightError(f"The step must be a positive number, not {step:g}.")
    if step is not None and span / step >= MAX_COORDINATE + 0.5:
        raise GatewrightError(
            f"The clouds span {span:g}, which is out of range for {MAX_COORDINATE:,} steps of {step:g}. "
            f"Crop them, or give a step of at least {span / MAX_COORDINATE * 1.001:.4g}."
        )
    return Grid(both.min(axis=0), step or span / MAX_COORDINATE or 1.0)


def choose_grid(
    points: Cloud, queries: Cloud, k: int, step: float | None, max_loss: float
) -> tuple[Grid, Loss]:
    """A grid that loses at most `max_loss` percent. Without a `step`, it leaves out strays that do harm."""
    if not max_loss >= 0:
        raise GatewrightError(f"--max-loss must be a percentage from 0 up, not {max_loss:g}.")
    grids = [fit_grid(points, queries, step)]
    middle = np.median(points, axis=0)
    point_radii, query_radii = (np.abs(cloud - middle).max(axis=1) for cloud in (points, queries))
    limit = _STRAY_FACTOR * max(
        np.quantile(r, _BULK_SHARE, method="lower") for r in (point_radii, query_radii)
    )
    if step is None and max(point_radii.max(), query_radii.max()) > limit:
        grids.append(fit_grid(points[point_radii <= limit], queries[query_radii <= limit]))
    true = exact_neighbours(points, queries, k)
    trials = [(grid, _loss(grid, points, queries, true)) for grid in grids]
    grid, loss = min(trials, key=lambda trial: trial[1].percent)
    if step is not None:
        loss.require_within(max_loss, f"A step of {step:g} is too coarse", "Give a smaller --step")
    else:
        farthest = (
            f"queries lie up to {query_radii[grid.holds(queries)].max():g} and points up to "
            f"{point_radii[grid.holds(points)].max():g} from the points' middle"
        )
        cause = f"The grid needs a step of {grid.step:.3g}, as {farthest}"
        loss.require_within(
            max_loss, cause, "Remove stray points or queries, search distant parts one by one"
        )
    return grid, loss


def _loss(grid: Grid, points: Cloud, queries: Cloud, true: Neighbours) -> Loss:
    """The worst of three: the share of wrong neighbours, of wrong nearest ones, and the distances' error."""
    found = exact_neighbours(grid.snap(points), grid.snap(queries), true.indices.shape[1])
    distances = np.sqrt(true.squared_distances)
    given = np.sqrt(squared_distances(points, queries, found.indices))
    # From far enough away every point would be a near-tie, so the cloud's own size bounds the allowance.
    allowed = distances + _NEAR_TIE * np.minimum(distances, np.ptp(points, axis=0).max())
    wrong = max(np.mean(given[:, :1] > allowed[:, :1]), np.mean(given > allowed[:, -1:]))
    error = np.linalg.norm(np.sqrt(found.squared_distances) * grid.step - distances)
    relative = float(error / (np.linalg.norm(distances) or 1))
    if relative > wrong:
        return GridLoss("regression", 100 * relative)
    return GridLoss("labels", 100 * float(wrong))
