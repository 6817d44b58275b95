"""The direction in which each pixel looks."""

import numpy as np
from numpy.typing import NDArray

from gatewright.blocks.isp.sensor import Lens
from gatewright.errors import GatewrightError

NEWTON_STEPS = 20
TOLERANCE = 1e-10


def unit_rays(lens: Lens, columns: NDArray, rows: NDArray) -> NDArray:
    """Unit vectors [3, rows, columns] (x right, y down, z forward), by Newton's method on the distortion."""
    seen_x, seen_y = np.meshgrid((columns - lens.cx) / lens.fx, (rows - lens.cy) / lens.fy)
    x, y = seen_x, seen_y
    with np.errstate(all="ignore"):
        for _ in range(NEWTON_STEPS):
            xx, xy, yy = x * x, x * y, y * y
            r2 = xx + yy
            radial = 1 + r2 * (lens.k1 + r2 * (lens.k2 + r2 * lens.k3))
            slope = 2 * lens.k1 + r2 * (4 * lens.k2 + 6 * lens.k3 * r2)
            miss_x = x * radial + 2 * lens.p1 * xy + lens.p2 * (r2 + 2 * xx) - seen_x
            miss_y = y * radial + 2 * lens.p2 * xy + lens.p1 * (r2 + 2 * yy) - seen_y
            dxx = radial + slope * xx + 2 * lens.p1 * y + 6 * lens.p2 * x
            dyy = radial + slope * yy + 6 * lens.p1 * y + 2 * lens.p2 * x
            dxy = slope * xy + 2 * lens.p1 * x + 2 * lens.p2 * y
            determinant = dxx * dyy - dxy * dxy
            # A root beyond the radius at which the distortion folds back is not the pixel's ray.
            if np.hypot(miss_x, miss_y).max() < TOLERANCE and min(determinant.min(), radial.min()) > 0:
                return np.stack([x, y, np.ones_like(x)]) / np.sqrt(1 + r2)
            x = x - (dyy * miss_x - dxy * miss_y) / determinant
            y = y - (dxx * miss_y - dxy * miss_x) / determinant
    raise GatewrightError(
        "The lens distortion cannot be inverted out to the corners of the frame. "
        "Check that fx, fy, cx and cy are in pixels of this resolution, and check k1, k2 and k3."
    )
