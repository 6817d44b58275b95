"""Clipping an input's outliers, such as a sentinel for a missing value, so that they do not set its range.

The clip becomes part of the model and runs on the host. It is only on the channels and sides that showed
outliers, so the host still refuses inputs that are wrongly scaled.
"""

from __future__ import annotations

import copy
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from onnx import helper

from gatewright.frontend.graph import Graph
from gatewright.quantise.calibration import Calibration, channel_axis

REACHES = (0.5, 8, 64)
"""How far beyond the other values outliers may be clipped, in spans of the bulk."""
_FENCE = 8
"""An outlier lies further than this from the bulk, in its spans."""
_TAIL = 0.1
"""The bulk leaves out this share of a channel's distinct values at each end."""
_OPEN = float(np.finfo(np.float32).max)

Limits = dict[str, NDArray[np.float32]]
"""For each input with outliers, its lower and its upper limits, which broadcast against a sample."""


def outlier_limits(calibration: Calibration, reach: float) -> Limits:
    limits = {}
    for name, values in calibration.inputs.items():
        if name in calibration.pixels:
            continue
        shape = values.shape[1:]
        axis = 1 + int(np.argmin(shape)) if len(shape) == 2 else channel_axis(shape)
        samples, ends = (
            np.moveaxis(each, axis, 0).reshape(values.shape[axis], len(each), -1).astype(float)
            for each in (values, calibration.extremes[name])
        )
        found = np.array(
            [_channel_limits(*pair, reach) for pair in zip(samples, ends, strict=True)], np.float32
        )
        if (np.abs(found) < _OPEN).any():
            limits[name] = found.T.reshape(2, *(-1 if each == axis else 1 for each in range(values.ndim)))
    return limits


def _channel_limits(samples: NDArray, extremes: NDArray, reach: float) -> tuple[float, float]:
    # Distinct values, so that neither a sparse feature's zeros nor a repeated sentinel makes the bulk.
    lows, highs = np.unique(samples.min(axis=1)), np.unique(samples.max(axis=1))
    bottom, top = np.quantile(lows, _TAIL, method="higher"), np.quantile(highs, 1 - _TAIL, method="lower")
    span = top - bottom
    if span <= 0:
        return -_OPEN, _OPEN
    fences = bottom - _FENCE * span, top + _FENCE * span
    low, high = lows[lows >= fences[0]].min() - reach * span, highs[highs <= fences[1]].max() + reach * span
    return (
        low if extremes.min() < min(low, fences[0]) else -_OPEN,
        high if extremes.max() > max(high, fences[1]) else _OPEN,
    )


def clipping(graph: Graph, limits: Limits) -> Graph:
    """The graph with its inputs held within the limits."""
    nodes, constants = copy.deepcopy(graph.nodes), dict(graph.constants)
    for name, (low, high) in limits.items():
        raised, clipped = f"{name}/raised", f"{name}/clipped"
        for node in nodes:
            node.input[:] = [clipped if each == name else each for each in node.input]
        constants |= {f"{name}/lowest": low, f"{name}/highest": high}
        nodes[:0] = [
            helper.make_node("Max", [name, f"{name}/lowest"], [raised], raised),
            helper.make_node("Min", [raised, f"{name}/highest"], [clipped], clipped),
        ]
    return replace(graph, nodes=nodes, constants=constants, _sessions={})


def describe(limits: Limits) -> list[str]:
    notes = []
    for name, both in limits.items():
        channels = np.flatnonzero((np.abs(both) < _OPEN).any(axis=0)).tolist()
        listed = ", ".join(map(str, channels[:8])) + (" ..." if channels[8:] else "")
        notes.append(f"The input {name!r} has outliers, which the host clips, in these channels: {listed}.")
    return notes
