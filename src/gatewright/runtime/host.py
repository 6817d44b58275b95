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

import numpy as np
from numpy.typing import NDArray

ROUNDING = {
    "ROUND": np.rint,
    "HALF_EVEN": np.rint,
    "CEIL": np.ceil,
    "FLOOR": np.floor,
    "DOWN": np.trunc,
    "UP": lambda x: np.sign(x) * np.ceil(np.abs(x)),
    "HALF_UP": lambda x: np.sign(x) * np.floor(np.abs(x) + 0.5),
    "HALF_DOWN": lambda x: np.sign(x) * np.ceil(np.abs(x) - 0.5),
}


class Host:
    def __init__(self, folder: Path | str = Path(__file__).parent) -> None:
        self.folder = Path(folder)
        with np.load(self.folder / "model.npz") as stored:
            self.arrays = dict(stored)

    def encode(self, inputs: NDArray) -> NDArray[np.int64]:
        """Samples in the model's input shape, as codes [sample, element] in the stream's order."""
        blank, (low, high) = self.arrays["input_blank"], self.arrays["input_levels"].tolist()
        samples = self._run("head.onnx", np.asarray(inputs, blank.dtype).reshape(-1, *blank.shape))
        scaled = samples.astype(np.float32) / self.arrays["input_scale"] + self.arrays["input_zero"]
        mode = str(self.arrays["input_rounding"])
        codes = scaled >= 0 if mode == "SIGN" else ROUNDING[mode](np.clip(scaled, low, high)) - low  # type: ignore[operator]
        return codes.reshape(len(samples), -1)[:, self.arrays["input_order"]].astype(np.int64)

    def decode(self, codes: NDArray[np.int64]) -> NDArray:
        """The output stream's codes, as outputs in the model's shape and scale."""
        places = self.arrays["output_places"]
        values = (
            codes.reshape(-1, places.size)[:, places] * self.arrays["output_gain"]
            + self.arrays["output_offset"]
        )
        outputs = self._run("tail.onnx", values.astype(self.arrays["output_blank"].dtype))
        return outputs[:, 0] if outputs.ndim > 1 and outputs.shape[1] == 1 else outputs

    def pack(self, codes: NDArray) -> NDArray[np.uint8]:
        lanes, bits = self._port("s_axis")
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
        if not (self.folder / name).exists():
            return samples
        import onnxruntime

        options = onnxruntime.SessionOptions()
        # Fused operators may round differently from the model's own.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession((self.folder / name).read_bytes(), options)
        return np.stack([session.run(None, {session.get_inputs()[0].name: sample})[0] for sample in samples])
