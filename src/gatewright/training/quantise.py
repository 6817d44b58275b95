"""Turn a float PyTorch network into its Brevitas twin, and export that as QONNX."""

import copy
import operator
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import brevitas.nn as qnn
import onnx
import torch
from brevitas.export import export_qonnx
from brevitas.quant import Int8ActPerTensorFloat, Int8WeightPerChannelFloat, Uint8ActPerTensorFloat
from torch import Tensor, fx, nn
from torch.overrides import TorchFunctionMode

from gatewright.errors import GatewrightError
from gatewright.files import atomic_path
from gatewright.frontend.preprocessing import Preprocessing
from gatewright.training.scaling import LIMIT
from gatewright.training.signature import output_names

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
_FIXED = {"scaling_impl_type": "const"}
_INPUT_BITS = 8


def quantise(
    network: nn.Module, calibration: Tensor, weight_bits: int, activation_bits: int, *, pixels: bool
) -> fx.GraphModule:
    """A copy in which every multiplication has quantised operands, with scales fitted to `calibration`.

    With `pixels`, the input's codes are the pixels themselves. Other inputs come from an InputScaling.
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
        layer = _fitted_layer(traced.get_submodule(name), weight_bits, per_channel=name != layers[-1])
        traced.set_submodule(name, layer)
    traced.recompile()
    traced.to(calibration.device).eval()
    return traced


def activation_quantiser(clip: float | Tensor, bits: int, *, signed: bool, learnt: bool = False) -> nn.Module:
    """`clip` is the end of its range: one value, or one for each channel in a shape that broadcasts."""
    options: dict[str, Any] = dict(_LEARNT if learnt else _FIXED, bit_width=bits, scaling_init=clip)
    if isinstance(clip, Tensor):
        options |= {"scaling_per_output_channel": True, "per_channel_broadcastable_shape": tuple(clip.shape)}
    return qnn.QuantIdentity(Int8ActPerTensorFloat if signed else Uint8ActPerTensorFloat, **options)


def quantised_layer(layer: Any, clip: Tensor, bits: int, *, learnt: bool = False) -> Any:
    """The Brevitas twin of a weighted layer. `clip` is the largest weight, of all or of each output."""
    quantiser = Int8WeightPerChannelFloat.let(
        bit_width=bits,
        scaling_per_output_channel=clip.ndim > 0,
        scaling_init=clip,
        **_LEARNT if learnt else _FIXED,
    )
    settings = {name: getattr(layer, name) for name in _CONVOLUTION_SETTINGS if hasattr(layer, name)}
    outputs, inputs = len(layer.weight), layer.weight.shape[1] * settings.get("groups", 1)
    twin = _WEIGHTED[type(layer)](
        inputs, outputs, bias=layer.bias is not None, weight_quant=quantiser, **settings
    )
    for name, parameter in layer.named_parameters():
        getattr(twin, name).data.copy_(parameter)
    return twin


def named_quantisers(network: fx.GraphModule) -> dict[str, Any]:
    """Brevitas's quantisers in a network from `quantise`, by what they round in the float network's words."""
    found = {}
    for node in network.graph.nodes:
        layer = network.get_submodule(node.target) if node.op == "call_module" else None
        if isinstance(layer, qnn.QuantIdentity):
            found[_described(node.all_input_nodes[0])] = layer.act_quant
        elif isinstance(layer, tuple(_WEIGHTED.values())):
            found[f"the weights of layer `{node.target}`"] = layer.weight_quant  # type: ignore[union-attr]
    return found


def _described(source: fx.Node) -> str:
    if source.op == "placeholder":
        return "the input"
    return f"the output of layer `{source.target if source.op == 'call_module' else source.name}`"


def export(
    network: nn.Module,
    shapes: Sequence[int] | Mapping[str, Sequence[int]],
    path: Path,
    *,
    pixels: bool = False,
) -> None:
    """Write QONNX, and leave `network` as it is. With `pixels`, the model sees uint8 samples over 255.

    `shapes` is that of a classifier's sample, or of each input by its name.
    """
    named = shapes if isinstance(shapes, Mapping) else {"input": shapes}
    example = tuple(torch.zeros(1, *shape) for shape in named.values())
    try:
        with _DetachingCopies():
            twin = copy.deepcopy(network)
        twin.cpu().float().eval().to(memory_format=torch.contiguous_format)  # type: ignore[call-overload]
        outputs = output_names(twin(*example)) if isinstance(shapes, Mapping) else ["scores"]
        names = {"input_names": list(named), "output_names": outputs}
        model = export_qonnx(twin, args=example, dynamo=False, opset_version=13, **names)
    except Exception as error:  # the user's forward() may raise anything
        sizes = ", ".join(str(list(shape)) for shape in named.values())
        raise GatewrightError(
            f"The PyTorch module cannot be exported for samples of shape {sizes}: {error} "
            "Check that it runs on a batch of one such sample, and uses only operators that ONNX has."
        ) from error
    Preprocessing(pixels=pixels).store(model)
    with atomic_path(path) as scratch:
        onnx.save(model, scratch)


class _DetachingCopies(TorchFunctionMode):
    """A module may keep results of its last pass, which PyTorch copies only once they are detached."""

    def __torch_function__(self, function: Any, _: Any, arguments: Any = (), options: Any = None) -> Any:
        if function is Tensor.__deepcopy__ and not arguments[0].is_leaf:
            return arguments[0].detach().clone()
        return function(*arguments, **options or {})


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
                if pixels:
                    fixed = activation_quantiser(1.0, _INPUT_BITS, signed=False)
                else:
                    fixed = activation_quantiser(LIMIT, max(_INPUT_BITS, self.bits), signed=True)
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
        largest_code = 2 ** (self.bits - 1 if signed else self.bits) - 1
        clip = float(_best_clip(values[None], largest_code))
        return activation_quantiser(clip, self.bits, signed=signed, learnt=True)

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


def _fitted_layer(layer: Any, bits: int, per_channel: bool) -> nn.Module:
    weight, largest_code = layer.weight.detach().cpu(), 2 ** (bits - 1) - 1
    if per_channel:
        clip = _best_clip(weight.flatten(1), largest_code).view(-1, *[1] * (weight.ndim - 1))
    else:
        clip = _best_clip(weight.reshape(1, -1), largest_code)[0]
    return quantised_layer(layer, clip, bits, learnt=True)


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
