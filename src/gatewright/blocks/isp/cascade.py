"""The order in which frequencies are merged, and the constants of each merge."""

import itertools
import math
from dataclasses import dataclass

from gatewright.blocks.isp.sensor import Sensor


@dataclass(frozen=True)
class Merge:
    """Joins the estimate so far with one more frequency.

    Within their joint range the estimate wraps `held_wraps` times and the new frequency `new_wraps` times.
    The two are coprime, so candidate distances differ by multiples of range / (held_wraps * new_wraps); the
    residual is the disagreement of the best pair in that unit, between -0.5 and 0.5.
    """

    held_wraps: int
    new_wraps: int
    new_weight: float
    noise_gain: float
    """Standard deviation of the residual when a phase at the mean amplitude has one of a turn."""


@dataclass(frozen=True)
class Cascade:
    order: tuple[int, ...]
    """Indices of the sensor's frequencies, first to last."""
    merges: tuple[Merge, ...]


def plan_cascade(sensor: Sensor) -> Cascade:
    """The order whose noisiest merges are the least noisy, which gives the fewest wrong wraps."""
    plans = (_cascade(sensor, order) for order in itertools.permutations(range(len(sensor.frequencies))))
    return min(plans, key=lambda plan: sorted((round(m.noise_gain, 9) for m in plan.merges), reverse=True))


def _cascade(sensor: Sensor, order: tuple[int, ...]) -> Cascade:
    frequencies = [sensor.frequencies[i] for i in order]
    mean_contrast = sum(f.contrast for f in frequencies) / len(frequencies)
    # Inverse variances of distance, which make the weighted mean the most likely distance.
    held, *weights = [(f.khz * f.contrast / mean_contrast) ** 2 for f in frequencies]
    base, merges = frequencies[0].khz, []
    for frequency, weight in zip(frequencies[1:], weights, strict=True):
        noise_gain = math.lcm(base, frequency.khz) * math.sqrt(1 / held + 1 / weight)
        joint = math.gcd(base, frequency.khz)
        merges.append(Merge(base // joint, frequency.khz // joint, weight / (held + weight), noise_gain))
        base, held = joint, held + weight
    return Cascade(order, tuple(merges))


def multipath_threshold(sensor: Sensor) -> float:
    """The chi-square that noise alone passes at the sensor's false-alarm rate."""
    from scipy.special import chdtri

    freedom = len(sensor.frequencies) - 1
    return float(chdtri(freedom, sensor.processing.multipath_false_alarms)) if freedom else 0.0
