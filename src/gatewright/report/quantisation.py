"""The plot of a quantised model's error by layer."""

import os

import numpy as np

from gatewright.backend import Quantisation
from gatewright.report.style import figure, legend_below

_INCHES_PER_LAYER = 0.22


def plot_errors(report: Quantisation, path: str | os.PathLike[str]) -> None:
    """Each layer's share of the outputs' error, beside the error that has built up by then."""
    layers, rows = report.layers, np.arange(len(report.layers))
    names = [f"{layer.node} ({layer.weight_bits or '-'}, {layer.input_bits})" for layer in layers]
    weights = [layer.weight_blame or 0 for layer in layers]
    with figure(path, 1, 2, size=(10, 1.5 + _INCHES_PER_LAYER * len(layers))) as (blame, drift):
        blame.barh(rows, weights, label="its weights")
        blame.barh(rows, [layer.input_blame for layer in layers], left=weights, label="its inputs")
        blame.set_yticks(rows, names)
        blame.set(xlabel="% of the outputs' squared error", ylabel="layer (weight bits, input bits)")
        drift.plot([layer.error for layer in layers], rows, "o-")
        drift.set(xlabel="error so far, % of the spread", xlim=0, yticks=[])
        for axes in (blame, drift):
            axes.set_ylim(len(layers) - 0.5, -0.5)
        legend_below(blame)
