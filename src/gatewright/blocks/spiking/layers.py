"""SpikingJelly layers that compute in whole numbers, so that what is trained is what the RTL does.

Parameters are learnt in units of the threshold: a layer with `scale=s` feeds a neuron with `threshold=s`.
float32 holds the results exactly while sums stay below 2**24, so evaluate without autocast.
"""

from typing import Any

import torch
from spikingjelly.activation_based import layer, neuron, surrogate
from torch import Tensor, nn

from gatewright.blocks.spiking.lif import LEAK_ONE, POTENTIAL_BITS, signed_range


def straight_through(exact: Tensor, smooth: Tensor) -> Tensor:
    """The value of `exact` with the gradient of `smooth`."""
    return exact.detach() + (smooth - smooth.detach()) if smooth.requires_grad else exact


def quantise(values: Tensor, scale: float, bits: int) -> Tensor:
    """round(values * scale) within the symmetric range of `bits`, passing gradients inside that range."""
    highest = signed_range(bits)[1]
    scaled = (values * scale).clamp(-highest, highest)
    return straight_through(scaled.round(), scaled)


class _Quantised(nn.Module):
    weight: Tensor
    bias: Tensor | None

    def __init__(self, *arguments: Any, scale: float, bits: int = 8, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.scale, self.bits = scale, bits

    def integers(self) -> tuple[Tensor, Tensor | None]:
        """The weights and biases that the hardware holds."""
        bias = None if self.bias is None else quantise(self.bias, self.scale, POTENTIAL_BITS)
        return quantise(self.weight, self.scale, self.bits), bias


class IntegerLinear(_Quantised, layer.Linear):
    """layer.Linear, with the keywords `scale` and `bits`."""

    def forward(self, x: Tensor) -> Tensor:
        return nn.functional.linear(x, *self.integers())


class IntegerConv2d(_Quantised, layer.Conv2d):
    """layer.Conv2d, with the keywords `scale` and `bits`."""

    def _conv_forward(self, x: Tensor, *_: Tensor | None) -> Tensor:
        return super()._conv_forward(x, *self.integers())


class IntegerLIFNode(neuron.SimpleBaseNode):
    """`lif.lif` as a SpikingJelly neuron. A reset of None subtracts the threshold."""

    v: Any

    def __init__(
        self,
        threshold: int,
        leak: int = 0,
        reset: int | None = 0,
        bits: int = POTENTIAL_BITS,
        step_mode: str = "s",
    ) -> None:
        v_reset = None if reset is None else float(reset)
        super().__init__(float(threshold), v_reset, surrogate.ATan(), detach_reset=True, step_mode=step_mode)
        self.leak, self.bits = leak, bits

    def neuronal_charge(self, x: Tensor) -> None:
        if self.leak and isinstance(self.v, Tensor):
            lost = self.v * (self.leak / LEAK_ONE)
            self.v = self.v - straight_through(lost.floor(), lost)
        self.v = (self.v + x).clamp(*signed_range(self.bits))

    def neuronal_fire(self) -> Tensor:
        if not self.v.requires_grad:
            return (self.v >= self.v_threshold).to(self.v.dtype)
        return self.surrogate_function((self.v - self.v_threshold) / self.v_threshold)


class IntegerIntegrator(IntegerLIFNode):
    """A read-out neuron that never fires and gives its potential."""

    def __init__(self, leak: int = 0, bits: int = POTENTIAL_BITS, step_mode: str = "s") -> None:
        super().__init__(1, leak, bits=bits, step_mode=step_mode)

    def single_step_forward(self, x: Tensor) -> Tensor:
        self.neuronal_charge(x)
        return self.v


class IntegerReLU(nn.Module):
    """The activation of ANN mode: floor(x / 2**shift), from 0 to 255."""

    def __init__(self, shift: int) -> None:
        super().__init__()
        self.shift = shift

    def forward(self, x: Tensor) -> Tensor:
        scaled = x * 2.0**-self.shift
        return torch.clamp(straight_through(scaled.floor(), scaled), 0, 255)
