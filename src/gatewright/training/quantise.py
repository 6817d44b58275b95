"""Turn a float PyTorch network into its Brevitas twin, and export that as QONNX."""

from __future__ import annotations

import copy
import operator
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import brevitas.nn as qnn
import torch
from brevitas.export import export_qonnx
from brevitas.quant import Int8ActPerTensorFloat, Int8WeightPerChannelFloat, Uint8ActPerTensorFloat
from torch import Tensor, fx, nn

from gatewright.errors import GatewrightError
from gatewright.files import atomic_path

_functional = nn.functional
# Operations as fx names them: by module class, by function or by method.
_WEIGHTED = {nn.Conv1d: qnn.QuantConv1d, nn.Conv2d: qnn.QuantConv2d, nn.Linear: qnn.QuantLinear}
_RECTIFIERS = {nn.ReLU, nn.ReLU6, torch.relu, _functional.relu, _functional.relu6, "relu"}
_JOINS = {operator.add, torch.add, torch.cat, "add"}
_AVERAGES = {
    *(nn.AvgPool1d, nn.AvgPool2d, nn.AdaptiveAvgPool1d, nn.AdaptiveAvgPool2d, torch.mean, "mean"),
    *(_functional.avg_pool1d, _functional.avg_pool2d, _functional.adaptive_avg_pool2d),
}
# These only move or select values, so what was quantised stays so.
_CARRIERS = {
    *(nn.MaxPool1d, nn.MaxPool2d, _functional.max_pool1d, _functional.max_pool2d, nn.Identity),
    *(nn.Dropout, nn.Dropout1d, nn.Dropout2d, nn.Flatten, torch.flatten, torch.reshape, torch.cat),
    *("flatten", "reshape", "view", "permute", "transpose", "contiguous", "squeeze", "unsqueeze"),
}
_CONVOLUTION_SETTINGS = ("kernel_size", "stride", "padding", "dilation", "groups", "padding_mode")
_CLIP_CANDIDATES = 0.9 ** torch.arange(32)
_CALIBRATION_VALUES = 1 << 16
# A scale is learnt as its logarithm, so that one learning rate suits them all.
_LEARNT = {"scaling_impl_type": "parameter", "restrict_scaling_type": "log_fp"}


def quantise(
    network: nn.Module, calibration: Tensor, weight_bits: int, activation_bits: int, *, pixels: bool
) -> nn.Module:
    """A copy in which every multiplication has quantised operands, with scales fitted to `calibration`.

    The input has 8 bits. With `pixels` its scale is 1/255, so that its codes are the pixels themselves.
    """
    try:
        traced = fx.symbolic_trace(copy.deepcopy(network).eval())
    except (fx.proxy.TraceError, TypeError, RuntimeError) as error:
        raise GatewrightError(
            f"The network cannot be traced ({error}). Its forward() must not branch on its input, and its "
            "layers must be float ones from torch.nn: Gatewright quantises them itself."
        ) from None
    _Quantiser(traced, calibration, activation_bits).insert(pixels)
    layers = [node.target for node in traced.graph.nodes if _operation(traced, node) in _WEIGHTED]
    if not layers:
        raise GatewrightError("The network has no torch.nn.Conv1d, Conv2d or Linear layer to quantise.")
    for name in dict.fromkeys(layers):
        # Class scores that share a scale can be compared as integers.
        layer = _quantised_layer(traced.get_submodule(name), weight_bits, per_channel=name != layers[-1])
        traced.set_submodule(name, layer)
    traced.recompile()
    return traced.to(calibration.device).eval()


def export(network: nn.Module, input_shape: Sequence[int], path: Path) -> None:
    network = network.cpu().eval().to(memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    with atomic_path(path) as scratch:
        example = torch.zeros(1, *input_shape)
        names = {"input_names": ["input"], "output_names": ["scores"]}
        export_qonnx(network, example, str(scratch), dynamo=False, opset_version=13, **names)


class _Quantiser:
    """Places activation quantisers in a traced network."""

    def __init__(self, traced: fx.GraphModule, calibration: Tensor, bits: int) -> None:
        self.traced, self.bits = traced, bits
        self.values: dict[fx.Node, Tensor] = {}
        self.quantised: set[fx.Node] = set()
        values = self.values

        class Recorder(fx.Interpreter):
            def run_node(self, node: fx.Node) -> Any:
                result = super().run_node(node)
                if isinstance(result, Tensor):
                    chosen = torch.randint(result.numel(), (_CALIBRATION_VALUES,), device=result.device)
                    values[node] = torch.cat([result.take(chosen), torch.stack(result.aminmax())])
                return result

        with torch.no_grad():
            Recorder(traced).run(calibration)

    def insert(self, pixels: bool) -> None:
        for node in list(self.traced.graph.nodes):
            operation = _operation(self.traced, node)
            sources = [source for source in node.all_input_nodes if source in self.values]
            if node.op == "placeholder":
                values = self.values[node]
                clip = 1.0 if pixels else float(values.abs().max()) or 1.0
                kind = Uint8ActPerTensorFloat if values.min() >= 0 else Int8ActPerTensorFloat
                fixed = qnn.QuantIdentity(kind, scaling_impl_type="const", scaling_init=clip)
                self._apply(fixed, [node], list(node.users))
            elif operation in _RECTIFIERS:
                self._apply(self._fitted([node]), [node], list(node.users))
            elif operation in _JOINS and len(sources) > 1:
                # One scale for all operands lets the hardware join their codes directly.
                self._apply(self._fitted(sources), sources, [node])
            elif (operation in _WEIGHTED or operation in _AVERAGES) and not self._is_quantised(sources[0]):
                self._apply(self._fitted(sources[:1]), sources[:1], [node])

    def _is_quantised(self, node: fx.Node) -> bool:
        while node not in self.quantised and _operation(self.traced, node) in _CARRIERS:
            node = node.all_input_nodes[0]
        return node in self.quantised

    def _fitted(self, sources: list[fx.Node]) -> nn.Module:
        values = torch.cat([self.values[source] for source in sources])
        signed = bool(values.min() < 0)
        clip = _best_clip(values[None], 2 ** (self.bits - signed) - 1)
        kind = Int8ActPerTensorFloat if signed else Uint8ActPerTensorFloat
        return qnn.QuantIdentity(kind, bit_width=self.bits, scaling_init=float(clip), **_LEARNT)

    def _apply(self, quantiser: nn.Module, sources: list[fx.Node], users: list[fx.Node]) -> None:
        name = f"quantiser{len(self.quantised)}"
        self.traced.add_submodule(name, quantiser)
        for source in sources:
            with self.traced.graph.inserting_after(source):
                added = self.traced.graph.call_module(name, (source,))
            for user in users:
                user.replace_input_with(source, added)
            self.values[added] = self.values[source]
            self.quantised.add(added)


def _operation(traced: fx.GraphModule, node: Any) -> Any:
    if node.op == "call_module":
        return type(traced.get_submodule(node.target))
    return node.target if node.op in ("call_function", "call_method") else None


def _quantised_layer(layer: Any, bits: int, per_channel: bool) -> nn.Module:
    weight = layer.weight.detach().cpu()
    clip = _best_clip(weight.flatten(1) if per_channel else weight.reshape(1, -1), 2 ** (bits - 1) - 1)
    quantiser = Int8WeightPerChannelFloat.let(
        bit_width=bits,
        scaling_per_output_channel=per_channel,
        scaling_init=clip.view(-1, *[1] * (weight.ndim - 1)) if per_channel else clip[0],
        **_LEARNT,
    )
    settings = {name: getattr(layer, name) for name in _CONVOLUTION_SETTINGS if hasattr(layer, name)}
    inputs = weight.shape[1] * settings.get("groups", 1)
    twin = _WEIGHTED[type(layer)](
        inputs, len(weight), bias=layer.bias is not None, weight_quant=quantiser, **settings
    )
    for name, parameter in layer.named_parameters():
        getattr(twin, name).data.copy_(parameter)
    return twin


def _best_clip(rows: Tensor, largest_code: int) -> Tensor:
    """For each row, the value for the largest code that gives the least squared error."""
    peak = rows.abs().amax(dim=1, keepdim=True)
    peak = torch.where(peak > 0, peak, 1.0)
    errors = []
    for share in _CLIP_CANDIDATES.tolist():
        step = peak * share / largest_code
        errors.append(
            ((rows / step).round().clamp(-largest_code, largest_code) * step - rows).square().sum(dim=1)
        )
    return peak[:, 0].cpu() * _CLIP_CANDIDATES[torch.stack(errors).argmin(dim=0).cpu()]
