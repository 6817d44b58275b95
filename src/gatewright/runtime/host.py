# SPDX-License-Identifier: Apache-2.0
"""The host's side of a Gatewright design: model inputs to stream bytes, and stream bytes to model outputs.

    host = Host()
    sent = host.pack(host.encode(inputs))       # uint8 [beats, bytes] for s_axis
    outputs = host.decode(host.unpack(received))  # from the bytes of m_axis

It needs NumPy, and ONNX Runtime if head.onnx or tail.onnx lies beside it.
"""

from __future__ import annotations

import json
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
        remedy = " Move their axes into that order." if sorted(own[-len(wanted) :]) == sorted(wanted) else ""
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


class Host:
    def __init__(self, folder: Path | str = Path(__file__).parent) -> None:
        self.folder = Path(folder)
        with np.load(self.folder / "model.npz") as stored:
            self.arrays = dict(stored)
        self._sessions: dict[str, Any] = {}

    @property
    def input_shape(self) -> tuple[int, ...]:
        return self.arrays["input_blank"].shape[1:]

    def normalise(self, inputs: ArrayLike) -> NDArray:
        """Raw samples as the model's input, scaled as they were when it was quantised or trained."""
        samples = as_samples(inputs, self.input_shape)
        if samples.dtype == np.uint8 and self.arrays.get("input_pixels", False):
            samples = samples.astype(np.float32) / 255
        if "input_mean" in self.arrays:
            samples = (samples.astype(np.float32) - self.arrays["input_mean"]) / self.arrays["input_std"]
        with np.errstate(all="ignore"):
            converted = samples.astype(self.arrays["input_blank"].dtype)
        if converted.dtype.kind != "f" and (converted != samples).any():
            raise InputError(
                f"The model takes whole numbers of the type {converted.dtype}, and these are not."
            )
        return converted

    def levels(self, inputs: ArrayLike) -> NDArray[np.float32]:
        """The inputs in steps of their quantiser, before it rounds and clips them."""
        prepared = self._run("head.onnx", self.normalise(inputs)[:, None])
        with np.errstate(over="ignore"):
            return prepared.astype(np.float32) / self.arrays["input_scale"] + self.arrays["input_zero"]

    def encode(self, inputs: ArrayLike, saturate: bool = False) -> NDArray[np.int64]:
        """Samples as codes [sample, element] in the stream's order. `saturate` takes far values too."""
        levels, (low, high) = self.levels(inputs), self.arrays["input_levels"].tolist()
        mode = str(self.arrays["input_rounding"])
        if mode == "SIGN":
            codes = levels >= 0
        else:
            if not saturate:
                _refuse_far(levels, low, high)
            codes = ROUNDING[mode](np.clip(levels, low, high)) - low
        return codes.reshape(len(levels), -1)[:, self.arrays["input_order"]].astype(np.int64)

    def decode(self, codes: NDArray[np.int64]) -> NDArray:
        """The output stream's codes, as outputs in the model's shape and scale."""
        index = self.arrays["output_places"]
        values = (
            codes.reshape(-1, index.size)[:, index] * self.arrays["output_gain"]
            + self.arrays["output_offset"]
        )
        outputs = self._run("tail.onnx", values.astype(self.arrays["output_blank"].dtype))
        return outputs[:, 0] if outputs.ndim > 1 and outputs.shape[1] == 1 else outputs

    def pack(self, codes: NDArray) -> NDArray[np.uint8]:
        lanes, bits = self._port("s_axis")
        codes = np.asarray(codes)
        if codes.dtype.kind not in "biu" or codes.size % lanes or codes.min() < 0 or int(codes.max()) >> bits:
            raise InputError(
                f"s_axis takes whole beats of {lanes} codes from 0 to {2**bits - 1}. Use encode()."
            )
        spread = np.asarray(codes, "<u8", order="C").reshape(-1, lanes, 1).view(np.uint8)
        digits = np.unpackbits(spread, axis=2, count=bits, bitorder="little")
        return np.packbits(digits.reshape(len(digits), -1), axis=1, bitorder="little")

    def unpack(self, data: NDArray[np.uint8]) -> NDArray[np.int64]:
        lanes, bits = self._port("m_axis")
        beats = np.asarray(data, np.uint8).reshape(-1, (lanes * bits + 7) // 8)
        digits = np.unpackbits(beats, axis=1, count=lanes * bits, bitorder="little")
        return digits.reshape(-1, bits) @ (1 << np.arange(bits, dtype=np.int64))

    def table_writes(self) -> list[list[int]]:
        """The AXI-Lite writes, as [address, word], that load this model into reloadable hardware."""
        return np.load(self.folder / "tables.npy").tolist()

    def _port(self, name: str) -> tuple[int, int]:
        port = json.loads((self.folder / "ports.json").read_text())[name]
        return port["lanes"], port["bits"]

    def _run(self, name: str, samples: NDArray) -> NDArray:
        """The samples through the part of the model in the file `name`, if there is one."""
        if not (self.folder / name).exists():
            return samples
        if name not in self._sessions:
            import onnxruntime

            options = onnxruntime.SessionOptions()
            # Fused operators may round differently from the model's own.
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
            options.intra_op_num_threads = 1
            self._sessions[name] = onnxruntime.InferenceSession((self.folder / name).read_bytes(), options)
        session = self._sessions[name]
        return np.stack([session.run(None, {session.get_inputs()[0].name: sample})[0] for sample in samples])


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
