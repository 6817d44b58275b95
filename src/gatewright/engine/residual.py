"""Short weights for the sum of two tensors whose scales are unrelated.

The front end's exact weights for such a sum are far too long. But its quantised result is a plane over the
65,536 pairs of codes, so a linear programme finds the plane, and the convergents of its two slopes' ratio are
tried until one gives the same level for every pair.
"""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from gatewright.frontend.lines import FixedLines, fit_steps
from gatewright.frontend.network import Ints

_CUTS = 64


def short_sum(pairs: Ints, levels: Ints, longest: int) -> tuple[Ints, FixedLines] | None:
    """Two weights of at most `longest`, and one channel's line, that give `levels` for `pairs` [pair, 2]."""
    slopes, base = _plane(pairs, levels), levels.min()
    small, large = np.argsort(np.abs(slopes))
    ratio = Fraction(abs(slopes[small] / (slopes[large] or 1)))
    for limit in np.geomspace(127, longest, 33).astype(int).tolist():
        near, weights = ratio.limit_denominator(limit), np.zeros(2, np.int64)
        weights[[small, large]] = near.numerator, near.denominator
        weights *= np.where(slopes < 0, -1, 1)
        sums, count = pairs @ weights, max(2, levels.max() - base + 1)
        first, last = np.full(count, sums.max() + 1), np.full(count, sums.min() - 1)
        np.minimum.at(first, levels - base, sums)
        np.maximum.at(last, levels - base, sums)
        reach, miss = np.minimum.accumulate(first[::-1])[-2::-1], np.maximum.accumulate(last)[:-1]
        if (miss < reach).all():
            least, most = np.array([[sums.min()], [sums.max()]])
            if lines := fit_steps(reach[None], miss[None], least, most, np.zeros(1, bool)):
                return weights, replace(lines, low=lines.low + base)
    return None


def _plane(pairs: Ints, levels: Ints) -> NDArray:
    """The slopes of the plane whose whole part is `levels`, as far as can be from every rounding boundary."""
    from scipy.optimize import linprog

    points = np.column_stack([pairs, np.ones(len(pairs))])
    above, below = levels > levels.min(), levels < levels.max()
    rows = np.vstack([-points[above], points[below]])
    limits = np.concatenate([-levels[above], levels[below] + 1])
    # Few of the constraints bind, so the worst are added until none is broken.
    used = np.arange(0, len(rows), 257)
    plane = np.zeros(3)
    for _ in range(_CUTS if len(rows) else 0):
        constraints = np.column_stack([rows[used], np.ones(len(used))])
        # Scaled, as the margins are near the solver's tolerance.
        found = linprog(
            [0, 0, 0, -1], 1e4 * constraints, 1e4 * limits[used], bounds=[(None, None)] * 3 + [(None, 1)]
        )
        if not found.success:
            break
        plane, margin = found.x[:3], found.x[3]
        slack = limits - rows @ plane
        if slack.min() >= margin - 1e-10:
            break
        used = np.union1d(used, np.argsort(slack)[:_CUTS])
    return plane[:2]
