"""A SpikingJelly network as ONNX: one time step, with each layer's potential as a further input and output.

`basic` writes a neuron in standard operators, which any ONNX runtime can run. `custom` writes it as the
one operator gatewright::LIF, or gatewright::Integrator.
"""

import copy
import os
import warnings
from collections.abc import Sequence
from typing import Any

import torch
from spikingjelly.activation_based import functional, neuron
from torch import Tensor, nn

from gatewright.blocks.snn.from_onnx import DOMAIN
from gatewright.blocks.spiking.layers import IntegerIntegrator, IntegerLIFNode
from gatewright.blocks.spiking.lif import LEAK_ONE, POTENTIAL_BITS, signed_range
from gatewright.errors import GatewrightError
from gatewright.files import atomic_path

FORMS = ("basic", "custom")
_OPSET = 17


def _attributes(node: Any) -> dict[str, Any]:
    """The custom operator's, whose potential is counted from rest."""
    kind = type(node)
    if kind in (IntegerLIFNode, IntegerIntegrator) and node.bits == POTENTIAL_BITS:
        rest, charging = 0.0, {"leak": node.leak / LEAK_ONE, "gain": 1.0, "whole": 1}
    elif kind in (neuron.IFNode, neuron.LIFNode, neuron.ParametricLIFNode):
        leak = node.w.sigmoid().item() if hasattr(node, "w") else 1 / getattr(node, "tau", float("inf"))
        gain = leak if getattr(node, "decay_input", False) else 1.0
        rest, charging = node.v_reset or 0.0, {"leak": leak, "gain": gain, "whole": 0}
    else:
        raise GatewrightError(
            f"Cannot export {kind.__name__}. Use IFNode, LIFNode, ParametricLIFNode or Gatewright's 16-bit "
            "integer neurons, or go through NIR."
        )
    if kind is IntegerIntegrator:
        return charging
    reset = {} if node.v_reset is None else {"reset": node.v_reset - rest}
    return charging | {"threshold": node.v_threshold - rest} | reset


def _basic(x: Tensor, v: Tensor, given: dict[str, Any]) -> tuple[Tensor, Tensor]:
    if given["leak"]:
        v = v - ((v * given["leak"]).floor() if given["whole"] else v * given["leak"])
    v = v + (x if given["gain"] == 1 else x * given["gain"])
    if given["whole"]:
        v = v.clamp(*signed_range(POTENTIAL_BITS))
    if "threshold" not in given:
        return v, v.clone()
    fired = v >= given["threshold"]
    after = given["reset"] if "reset" in given else v - given["threshold"]
    return fired.float(), torch.where(fired, after, v)


class _Custom(torch.autograd.Function):
    @staticmethod
    def forward(_: Any, x: Tensor, v: Tensor, node: Any) -> tuple[Tensor, Tensor]:
        return _basic(x, v, node.given)

    @staticmethod
    def symbolic(graph: Any, x: Any, v: Any, node: Any) -> Any:
        typed = {f"{name}_{'i' if name == 'whole' else 'f'}": value for name, value in node.given.items()}
        results = graph.op(
            f"{DOMAIN}::{'LIF' if 'threshold' in node.given else 'Integrator'}", x, v, outputs=2, **typed
        )
        return tuple(result.setType(x.type()) for result in results)


class _Neuron(nn.Module):
    def __init__(self, node: nn.Module, form: str) -> None:
        super().__init__()
        self.given, self.form, self.calls = _attributes(node), form, 0
        self.v: Any = None

    def forward(self, x: Tensor) -> Tensor:
        self.calls += 1
        v = torch.zeros_like(x) if self.v is None else self.v
        output, self.v = _basic(x, v, self.given) if self.form == "basic" else _Custom.apply(x, v, self)
        return output


class _Step(nn.Module):
    """SpikingJelly's own neurons run as kernels that cannot be traced, so each is swapped for a _Neuron."""

    def __init__(self, network: nn.Module, form: str) -> None:
        super().__init__()
        functional.reset_net(network)
        self.network = nn.Sequential(copy.deepcopy(network).cpu())
        functional.set_step_mode(self.network, "s")
        self.neurons: list[_Neuron] = []
        for name, module in list(self.network.named_modules(remove_duplicate=False)):
            if isinstance(module, (neuron.BaseNode, neuron.SimpleBaseNode)):
                self.neurons.append(_Neuron(module, form))
                self.network.set_submodule(name, self.neurons[-1])

    def forward(self, x: Tensor, *potentials: Tensor) -> tuple[Tensor, ...]:
        for node, potential in zip(self.neurons, potentials, strict=False):
            node.v = potential
        return self.network(x), *(node.v for node in self.neurons)


@torch.no_grad()
def export_onnx(
    network: nn.Module, shape: Sequence[int], path: str | os.PathLike[str], form: str = "custom"
) -> None:
    """`shape` is that of one step of one sample. The network's forward must take [samples, *shape]."""
    if form not in FORMS:
        raise GatewrightError(f"The form is {form!r}, not one of {', '.join(FORMS)}.")
    step, example = _Step(network, form).eval(), torch.zeros(1, *shape)
    _, *potentials = step(example)
    if any(node.calls != 1 for node in step.neurons):
        raise GatewrightError("The network's forward must be one time step, which calls each neuron once.")
    inputs = ["input", *(f"v{number}" for number in range(len(potentials)))]
    outputs = ["output", *(f"{name}_next" for name in inputs[1:])]
    with atomic_path(path) as scratch, warnings.catch_warnings():
        # The newer exporter takes ten times as long, and has no symbolic methods.
        warnings.simplefilter("ignore", DeprecationWarning)
        torch.onnx.export(
            step,
            (example, *potentials),
            scratch,
            input_names=inputs,
            output_names=outputs,
            dynamic_axes={name: {0: "samples"} for name in inputs + outputs},
            custom_opsets={DOMAIN: 1} if form == "custom" and potentials else None,
            opset_version=_OPSET,
            dynamo=False,
        )
