# SPDX-License-Identifier: Apache-2.0
"""The host's side of a Gatewright design: model inputs to stream bytes, and stream bytes to model outputs.

    host = Host()
    sent = host.pack(host.encode(inputs))       # uint8 [beats, bytes] for s_axis
    outputs = host.decode(host.unpack(received))  # from the bytes of m_axis

With several inputs, `inputs` is a dict by the model's names and `sent` one by the ports'. With several
outputs, `received` is a dict by the ports' names and `outputs` one by the model's. A frame's codes are those
of all its streams, one after another.

An int8 file's inputs and outputs are real values. Inputs of the file's own integer type are its codes, and
`decode(codes, inputs)` then gives its integer outputs.

It needs NumPy, and ONNX Runtime if a .onnx file lies beside it.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

ROUNDING: dict[str, Any] = {
    "ROUND": np.rint,
    "HALF_EVEN": np.rint,
    "CEIL": np.ceil,
    "FLOOR": np.floor,
    "DOWN": np.trunc,
    "UP": lambda x: np.sign(x) * np.ceil(np.abs(x)),
    "HALF_UP": lambda x: np.sign(x) * np.floor(np.abs(x) + 0.5),
    "HALF_AWAY": lambda x: np.trunc(x.astype(np.float64) + np.copysign(0.5, x)),
    "HALF_DOWN": lambda x: np.sign(x) * np.ceil(np.abs(x) - 0.5),
}
FAR_SPANS = 2
"""An input is refused if it lies further outside its quantiser's range than this many times that range."""
_LEAST_SPAN = 16
"""In steps. A quantiser of very few levels is meant to saturate."""


class InputError(ValueError):
    """Inputs for which the hardware would give no meaningful result."""


def as_samples(inputs: ArrayLike, shape: tuple[int, ...]) -> NDArray:
    """One sample or many, as [sample, *shape] of finite numbers."""
    array = np.asarray(inputs)
    if array.dtype.kind not in "biuf":
        raise InputError(f"The inputs are of the type {array.dtype}, and must be real numbers.")
    # Axes of one element carry no order, so it is safe to accept them missing or extra.
    own, wanted = ([size for size in sizes if size != 1] for sizes in (array.shape, shape))
    if not array.size or wanted not in (own, own[1:]):
        is_transposed = array.size and sorted(own[-len(wanted) :]) == sorted(wanted)
        remedy = " Move their axes into that order." if is_transposed else ""
        raise InputError(
            f"The inputs have the shape {list(array.shape)}; the design takes "
            f"[samples, {', '.join(map(str, shape))}].{remedy}"
        )
    samples = array.reshape(-1, *shape)
    if samples.dtype.kind == "f":
        finite = np.isfinite(samples).reshape(len(samples), -1).all(axis=1)
        if not finite.all():
            raise InputError(f"Sample {finite.argmin()} holds a NaN or an infinity.")
    return samples


def named_samples(inputs: Any, shapes: Mapping[str, tuple[int, ...]]) -> dict[str, NDArray]:
    """The samples of each input in `shapes`. One input may be a plain array; several are found by name."""
    names = inputs.keys() if isinstance(inputs, Mapping) else np.asarray(inputs).dtype.names
    if names is None and len(shapes) == 1:
        return {name: as_samples(inputs, shape) for name, shape in shapes.items()}
    if not set(shapes) <= set(names or ()):
        given = f"are {list(names)}" if names else "have no names"
        raise InputError(f"The model's inputs are {list(shapes)}, and these {given}. Give each by its name.")
    samples = {}
    for name, shape in shapes.items():
        try:
            samples[name] = as_samples(inputs[name], shape)
        except InputError as error:
            raise InputError(f"{name!r}: {error}") from None
    if len(set(counts := [len(each) for each in samples.values()])) > 1:
        raise InputError(f"The inputs {list(shapes)} have {counts} samples. Give as many of each.")
    return samples


class _Part:
    """The part of the model in a file, which passes its inputs on if there is no such file."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self._session: Any = None

    def run(self, *inputs: NDArray) -> list[NDArray]:
        """Every input and output is [sample, ...]."""
        if not self.file.exists():
            return list(inputs)
        if self._session is None:
            import onnxruntime

            options = onnxruntime.SessionOptions()
            # Fused operators may round differently from the model's own.
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
            options.intra_op_num_threads = 1
            self._session = onnxruntime.InferenceSession(self.file.read_bytes(), options)
        names = [given.name for given in self._session.get_inputs()]
        feeds = (dict(zip(names, sample, strict=True)) for sample in zip(*inputs, strict=True))
        results = [self._session.run(None, feed) for feed in feeds]
        return [np.stack(output) for output in zip(*results, strict=True)]


class Input:
    """One input of the model, and how it becomes the codes of its stream."""

    def __init__(self, arrays: dict[str, NDArray], head: Path) -> None:
        self.arrays, self.head = arrays, _Part(head)
        self.shape: tuple[int, ...] = arrays["blank"].shape[1:]
        self.size = arrays["order"].size
        """The codes in a frame."""

    def takes_as_codes(self, samples: NDArray) -> bool:
        return "code_zero" in self.arrays and samples.dtype == self.arrays["code_zero"].dtype

    def normalise(self, inputs: ArrayLike) -> NDArray:
        """Raw samples as the model's input, scaled as they were when it was quantised or trained."""
        samples = as_samples(inputs, self.shape)
        if self.takes_as_codes(samples):
            return (samples.astype(np.float32) - self.arrays["code_zero"]) * self.arrays["code_scale"]
        if samples.dtype == np.uint8 and self.arrays.get("pixels", False):
            samples = samples.astype(np.float32) / 255
        if "mean" in self.arrays:
            samples = (samples.astype(np.float32) - self.arrays["mean"]) / self.arrays["std"]
        with np.errstate(all="ignore"):
            converted = samples.astype(self.arrays["blank"].dtype)
        if converted.dtype.kind != "f" and (converted != samples).any():
            raise InputError(
                f"The model takes whole numbers of the type {converted.dtype}, and these are not."
            )
        return converted

    def levels(self, inputs: ArrayLike) -> NDArray[np.float32]:
        """The inputs in steps of their quantiser, before it rounds and clips them."""
        (prepared,) = self.head.run(self.normalise(inputs)[:, None])
        with np.errstate(over="ignore"):
            return prepared.astype(np.float32) / self.arrays["scale"] + self.arrays["zero"]

    def encode(self, inputs: ArrayLike, saturate: bool = False) -> NDArray[np.int64]:
        levels, (low, high) = self.levels(inputs), self.arrays["levels"].tolist()
        mode = str(self.arrays["rounding"])
        if mode == "SIGN":
            codes = levels >= 0
        else:
            if not saturate:
                _refuse_far(levels, low, high)
            codes = ROUNDING[mode](np.clip(levels, low, high)) - low
        return codes.reshape(len(levels), -1)[:, self.arrays["order"]].astype(np.int64)


class Output:
    """One output stream, and the values that its codes stand for."""

    def __init__(self, arrays: dict[str, NDArray]) -> None:
        self.arrays = arrays
        self.size = arrays["places"].size
        """The codes in a frame."""

    def values(self, codes: NDArray[np.int64]) -> NDArray:
        values = codes[:, self.arrays["places"]] * self.arrays["gain"] + self.arrays["offset"]
        return values.astype(self.arrays["blank"].dtype)


class Host:
    def __init__(self, folder: Path | str = Path(__file__).parent) -> None:
        self.folder = Path(folder)
        with np.load(self.folder / "model.npz") as stored:
            self.arrays = dict(stored)
        names = self.arrays.get("input_names", np.array(["input"])).tolist()
        self.inputs = {
            name: Input(self._group("input", number), self.folder / f"head{number or ''}.onnx")
            for number, name in enumerate(names)
        }
        self.output_names: list[str] = self.arrays.get("output_names", np.array(["output"])).tolist()
        streams = sum(key.endswith("_places") for key in self.arrays)
        self.outputs = [Output(self._group("output", number)) for number in range(streams)]
        self._tail = _Part(self.folder / "tail.onnx")

    @property
    def input_shapes(self) -> dict[str, tuple[int, ...]]:
        return {name: each.shape for name, each in self.inputs.items()}

    def encode(self, inputs: Any, saturate: bool = False) -> NDArray[np.int64]:
        """Samples as codes [sample, element] in the streams' order. `saturate` takes far values too."""
        samples = named_samples(inputs, self.input_shapes)
        return np.hstack([each.encode(samples[name], saturate) for name, each in self.inputs.items()])

    def decode(self, codes: NDArray[np.int64], inputs: Any = None) -> Any:
        """The output codes in the model's shape and scale: an array, or several by name.

        If the `inputs` that gave them are an int8 file's own codes, they are of its own types too.
        """
        outputs = self.decode_by_name(codes)
        if inputs is not None and self._are_codes(inputs):
            for number, name in enumerate(self.output_names):
                if coding := self._group("result", number):
                    levels = np.rint(outputs[name] / coding["code_scale"])
                    outputs[name] = (levels + coding["code_zero"]).astype(coding["code_zero"].dtype)
        return outputs if len(outputs) > 1 else outputs[self.output_names[0]]

    def decode_by_name(self, codes: NDArray[np.int64]) -> dict[str, NDArray]:
        streams = _split(codes, [each.size for each in self.outputs])
        outputs = self._tail.run(*map(Output.values, self.outputs, streams))
        return {
            name: output[:, 0] if output.ndim > 1 and output.shape[1] == 1 else output
            for name, output in zip(self.output_names, outputs, strict=True)
        }

    def pack(self, codes: NDArray) -> Any:
        """The bytes [beat, byte] to send: an array, or several by port."""
        ports = self._ports("s_axis")
        if len(ports) == 1:
            return _packed(np.asarray(codes), "s_axis", **ports["s_axis"])
        streams = _split(np.asarray(codes), [each.size for each in self.inputs.values()])
        return {name: _packed(part, name, **ports[name]) for name, part in zip(ports, streams, strict=True)}

    def unpack(self, data: Any) -> NDArray[np.int64]:
        """The codes in the bytes received: an array, or several by port."""
        ports = self._ports("m_axis")
        if len(ports) == 1:
            return _unpacked(data, **ports["m_axis"])
        pairs = zip(ports, self.outputs, strict=True)
        streams = [_unpacked(data[name], **ports[name]).reshape(-1, each.size) for name, each in pairs]
        return np.hstack(streams).ravel()

    def table_writes(self) -> list[list[int]]:
        """The AXI-Lite writes, as [address, word], that load this model into reloadable hardware."""
        return np.load(self.folder / "tables.npy").tolist()

    def _are_codes(self, inputs: Any) -> bool:
        coded = {name: each for name, each in self.inputs.items() if "code_zero" in each.arrays}
        samples = named_samples(inputs, self.input_shapes) if coded else {}
        return bool(coded) and all(each.takes_as_codes(samples[name]) for name, each in coded.items())

    def _group(self, side: str, number: int) -> dict[str, NDArray]:
        """The arrays `input_*` are the first input's, `input1_*` the second's, and so on."""
        prefix = f"{side}{number or ''}_"
        return {
            key.removeprefix(prefix): array for key, array in self.arrays.items() if key.startswith(prefix)
        }

    def _ports(self, prefix: str) -> dict[str, dict[str, int]]:
        ports = json.loads((self.folder / "ports.json").read_text())
        return {name: port for name, port in ports.items() if name.startswith(prefix)}


def _split(codes: NDArray, sizes: list[int]) -> list[NDArray]:
    return np.split(codes.reshape(-1, sum(sizes)), np.cumsum(sizes)[:-1], axis=1)


def _packed(codes: NDArray, port: str, lanes: int, bits: int) -> NDArray[np.uint8]:
    if codes.dtype.kind not in "biu" or codes.size % lanes or codes.min() < 0 or int(codes.max()) >> bits:
        raise InputError(f"{port} takes whole beats of {lanes} codes from 0 to {2**bits - 1}. Use encode().")
    spread = np.asarray(codes, "<u8", order="C").reshape(-1, lanes, 1).view(np.uint8)
    digits = np.unpackbits(spread, axis=2, count=bits, bitorder="little")
    return np.packbits(digits.reshape(len(digits), -1), axis=1, bitorder="little")


def _unpacked(data: ArrayLike, lanes: int, bits: int) -> NDArray[np.int64]:
    beats = np.asarray(data, np.uint8).reshape(-1, (lanes * bits + 7) // 8)
    digits = np.unpackbits(beats, axis=1, count=lanes * bits, bitorder="little")
    return digits.reshape(-1, bits) @ (1 << np.arange(bits, dtype=np.int64))


def _refuse_far(levels: NDArray, low: int, high: int) -> None:
    margin = FAR_SPANS * max(high - low, _LEAST_SPAN)
    if not low - margin <= levels.min() <= levels.max() <= high + margin:
        far = ~((levels >= low - margin) & (levels <= high + margin))
        first = tuple(np.argwhere(far)[0])
        raise InputError(
            f"Sample {first[0]} lies far outside the range of the input's quantiser: it reaches step "
            f"{levels[first]:,.0f}, and the steps run from {low} to {high}. Scale the inputs as in training "
            "(pixels are often over 255), or clip them first if they are meant to saturate."
        )
