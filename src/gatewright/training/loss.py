"""What quantisation has cost a trained network, and which of its quantisers are to blame."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import fx, nn

from gatewright.data.samples import Samples
from gatewright.fidelity import measure_loss
from gatewright.training.batches import score
from gatewright.training.quantise import named_quantisers

_LEAST_SAMPLES = 512
_BLAMED = 3


def require_faithful(twin: nn.Module, network: fx.GraphModule, samples: Samples, max_loss: float) -> None:
    """It is measured on the validation samples. Where those are few, training samples join them."""
    validation, training = (np.flatnonzero(samples.split == split) for split in ("validation", "train"))
    further = np.random.default_rng(0).permutation(training)[: max(0, _LEAST_SAMPLES - len(validation))]
    chosen = np.concatenate([validation, further])
    inputs, labels = samples.inputs[chosen], samples.labels[chosen]
    loss = measure_loss(score(twin, inputs), score(network, inputs), "labels", labels=labels)
    if loss.percent > max_loss:
        blamed = _worst_quantisers(network, inputs[:_LEAST_SAMPLES])
        loss.require_within(
            max_loss,
            f"Quantising the network for {samples.name} costs too much, most of all in {', '.join(blamed)}",
            "Raise `bits` or `training.fine_tune.epochs`",
        )


def _worst_quantisers(network: fx.GraphModule, inputs: NDArray[Any]) -> list[str]:
    """Those that move the outputs furthest when they alone are on."""
    quantisers = named_quantisers(network)

    def outputs_with(enabled: Iterable[str]) -> NDArray[np.float32]:
        for name, quantiser in quantisers.items():
            quantiser.disable_quant = name not in enabled
        return score(network, inputs)

    unrounded = outputs_with([])
    errors = {name: np.square(outputs_with([name]) - unrounded).sum() for name in quantisers}
    return sorted(errors, key=errors.__getitem__, reverse=True)[:_BLAMED]
