"""What lowering has cost: the whole-number network against the float one, on the user's inputs."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewright.blocks.snn.lower import Lowered
from gatewright.blocks.snn.model import run_layer, run_model
from gatewright.blocks.snn.operators import Chain, Floats, Neurons, trace_chain
from gatewright.errors import GatewrightError
from gatewright.fidelity import Loss, measure_loss

_SPARE_BITS = 15
_FEW_SAMPLES = 100
"""Among fewer, a few close calls pass the limit, so a classifier may pass by its values instead."""
_FEW_STEPS = 20
"""In fewer, one spike says too much to be forgiven whole."""


def compare(chain: Chain, lowered: Lowered, inputs: NDArray[Any], max_loss: float) -> tuple[Loss, float]:
    """The loss, and the share of samples with the float network's top class.

    Refuses a layer that saturates, a layer that never spikes, and a loss over `max_loss` percent.
    """
    layers, outputs = lowered.network.layers, []
    active, errors = np.zeros(len(layers) + 1, bool), np.zeros(len(layers) + 1)
    for batch in chain.batches(inputs):
        pairs = list(_side_by_side(chain, lowered, batch))
        active |= [expected.any() for expected, _ in pairs]
        kinds = zip(pairs, [False, *(layer.spiking for layer in layers)], strict=True)
        errors = np.maximum(errors, [_value_loss(*pair, spiking).percent for pair, spiking in kinds])
        outputs.append(pairs[-1])
    expected, found = map(np.concatenate, zip(*outputs, strict=True))
    silent = [number for number, layer in enumerate(layers, 1) if layer.spiking and not active[number]]
    if silent and max_loss < 100:
        raise GatewrightError(
            f"Layer {silent[0]} of the float network never spikes on these inputs, so the outputs show "
            "nothing. Check the inputs' scale and steps and, for a NIR file, that --dt is the time step it "
            "was trained with (Sinabs uses 1). If the silence is meant, give --max-loss 100."
        )
    agreement = _top_class_agreement(expected, found)
    loss = _value_loss(expected, found, layers[-1].spiking)
    if _classifies(chain, lowered, expected):
        scores, ours = expected.sum(axis=1), found.sum(axis=1)
        if layers[-1].spiking:
            ours = _without_jitter(scores, ours, inputs.shape[1])
        decisions = measure_loss(scores, ours, "labels")
        if len(inputs) >= _FEW_SAMPLES or decisions.percent < loss.percent:
            loss = decisions
    if expected.any() and not found.any():
        loss = Loss(loss.kind, 100.0)
    if not lowered.rounded:
        return Loss(loss.kind, 0.0), agreement
    loss.require_within(
        max_loss,
        f"Rounding {_blamed(errors, lowered.rounded)} costs too much",
        "Remove outliers from the weights and inputs, or train with gatewright.blocks.spiking.layers",
    )
    return loss, agreement


def _side_by_side(chain: Chain, lowered: Lowered, inputs: NDArray[Any]) -> Iterator[tuple[Floats, Floats]]:
    """The float and the chip's values [samples, steps, neurons] of the input, and then of each layer."""
    values = run_model(lowered.network, lowered.encode(inputs)).values
    yield inputs.reshape(values[0].shape), values[0] / lowered.input_scale
    ends = {stage.last: index for index, stage in enumerate(lowered.stages)}
    for position, (expected, _) in enumerate(trace_chain(chain, inputs)):
        if (index := ends.get(position)) is None:
            continue
        neurons, found = lowered.stages[index].neurons, values[index + 1]
        if isinstance(neurons, Neurons) and not neurons.clipped:
            unsaturated = run_layer(lowered.network.layers[index], values[index], _SPARE_BITS)
            if not np.array_equal(found, unsaturated):
                raise GatewrightError(
                    f"Layer {index + 1}'s potentials or currents saturate on the chip, which changes its "
                    "outputs. Use fewer steps, or give its neurons more leak."
                )
        yield expected, found / lowered.scales[index + 1]


def _value_loss(expected: Floats, found: Floats, spiking: bool) -> Loss:
    """The error over all neurons and steps. For spikes it is the RMS of running counts, as most are zero."""
    if spiking:
        expected = expected.cumsum(axis=1)
        found = _without_jitter(expected, found.cumsum(axis=1), found.shape[1])
    pooled = measure_loss(expected.reshape(-1, 1), found.reshape(-1, 1), "map" if spiking else "regression")
    return Loss("regression", pooled.percent)


def _without_jitter(expected: Floats, found: Floats, steps: int) -> Floats:
    """Counts moved by up to one towards those expected, since any rounding makes a spike early or late."""
    slack = min(1, steps / _FEW_STEPS)
    return found - np.clip(found - expected, -slack, slack)


def _classifies(chain: Chain, lowered: Lowered, expected: Floats) -> bool:
    """Whether the output is a vector whose top entry varies, or holds the spikes of a deep network."""
    layers = lowered.network.layers
    varies = len(set(expected.sum(axis=1).argmax(axis=1))) > 1
    return (
        len(chain.shape) == 1 and chain.shape[0] > 1 and (varies or (len(layers) > 1 and layers[-1].spiking))
    )


def _top_class_agreement(expected: Floats, found: Floats) -> float:
    """By outputs summed over the steps. Any of the float network's tied classes is right; silence is not."""
    answered, ours_answered = expected.any(axis=(1, 2)), found.any(axis=(1, 2))
    scores, top = expected.sum(axis=1), found.sum(axis=1).argmax(axis=1)
    right = (scores[np.arange(len(top)), top] == scores.max(axis=1)) & answered & ours_answered
    return float(right.sum() / max(1, np.sum(answered | ours_answered)))


def _blamed(errors: Floats, rounded: tuple[int, ...]) -> str:
    """The rounded layers that add most to the error."""
    added = np.diff(errors, prepend=0)[list(rounded)]
    worst = [number for number, each in zip(rounded, added, strict=True) if each >= added.max() / 2]
    return " and ".join(f"layer {number}" if number else "the inputs" for number in worst or rounded)
