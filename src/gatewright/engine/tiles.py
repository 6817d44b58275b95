"""An operation's weights and lines as the tiles that the array reads, and the tiles' order in DRAM."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gatewright.engine.hardware import TERMS, Engine
from gatewright.engine.isa import widths
from gatewright.engine.operations import WEIGHT_LIMIT, Operation, Stage
from gatewright.frontend.network import Ints
from gatewright.hdl.weights import DspEncoding, LutEncoding

# The dot products as gw_engine_array sets them. They are the same on every device.
_LUT = LutEncoding(x_bits=8, w_bits=8, unit_top=False)
_DSP = DspEncoding(lanes=2, w_bits=8, chain=2, offset=65280)
_EXCESS = _LUT.excess(np.arange(256).astype(np.int8).astype(np.int64))


@dataclass(frozen=True)
class Tiles:
    data: NDArray[np.uint8]
    """[group, tile, lane, byte]"""
    words: int
    repeats: int
    one_tile: bool
    steps: int
    """The array's cycles for one pixel of one group."""

    @property
    def groups(self) -> int:
        return len(self.data)

    @property
    def group_tiles(self) -> int:
        return int(self.data.shape[1])


def make_tiles(operation: Operation, engine: Engine) -> Tiles:
    stage, lanes = operation.array, engine.lanes
    outputs, taps = len(stage.weights), math.prod(stage.weights.shape[1:3])
    given = stage.weights.reshape(outputs, taps, -1).astype(np.int16)
    repeats = max(1, math.ceil(abs(given).max() / WEIGHT_LIMIT))
    one_tile = stage.diagonal and repeats == 1 and bool((given == given[:, :1]).all())
    given = given[:, :1] if one_tile else given
    words, groups = math.ceil(given.shape[2] / TERMS), math.ceil(outputs / lanes)

    weights = np.zeros((groups * lanes, given.shape[1], words * TERMS), np.int16)
    if stage.diagonal:
        weights[np.arange(outputs), :, np.arange(outputs) % TERMS] = given[..., 0]
    else:
        weights[:outputs, :, : given.shape[2]] = given
    # Shares that differ by at most one, and add up to the weight.
    shares = (
        weights.reshape(groups, lanes, -1, 1, TERMS) + np.arange(repeats, dtype=np.int16)[:, None]
    ) // repeats
    tiles = shares.reshape(groups, lanes, -1, TERMS).swapaxes(1, 2).astype(np.int8)

    excess = _EXCESS[tiles.view(np.uint8)].sum(axis=(1, 3))
    excess[:, : engine.dsp_lanes] = _DSP.excess(TERMS) * tiles.shape[1]
    if one_tile and not operation.maximum:
        excess *= taps
    if engine.packing:
        tiles[:, :, : engine.dsp_lanes] = _DSP.stored(tiles[:, :, : engine.dsp_lanes])  # type: ignore[arg-type]
    lines = [_line_rows(stage, excess.ravel()[:outputs])]
    if filtered := operation.depthwise:
        nine = filtered.weights.reshape(outputs, 9).astype(np.uint8)
        lines.append(_line_rows(filtered, _EXCESS[nine].sum(axis=1), nine))
    rows = np.pad(np.stack(lines, axis=1), ((0, groups * lanes - outputs), (0, 0), (0, 0)))
    data = np.concatenate(
        [rows.reshape(groups, lanes, -1, TERMS).swapaxes(1, 2), tiles.view(np.uint8)], axis=1
    )
    return Tiles(data, words, repeats, one_tile, taps * words * repeats)


def _line_rows(stage: Stage, excess: Ints, taps: NDArray[np.uint8] | None = None) -> NDArray[np.uint8]:
    """[channel, byte] of `line_t`."""
    values = dict(vars(stage.lines)) if stage.lines else {"offset": stage.bias}
    values["offset"] = values["offset"] - excess
    digits = []
    for name, bits in widths("line_t").items():
        if name == "taps" and taps is not None:
            field = taps
        else:
            field = values.get(name, np.zeros_like(excess)).astype("<i8")[:, None]
        digits.append(np.unpackbits(field.view(np.uint8), axis=1, count=bits, bitorder="little"))
    packed = np.packbits(np.hstack(digits), axis=1, bitorder="little")
    return np.pad(packed, ((0, 0), (0, TERMS - packed.shape[1])))


def in_dram(tiles: NDArray[np.uint8], reordering: bool) -> tuple[bytes, dict[str, int]]:
    """Tiles [tile, lane, byte] as bytes, and the descriptor that gathers half of the lanes on each port.

    Reordered, each port reads one run. As the model has them, an output's weights lie together, so each
    lane of each tile is a run of its own.
    """
    count, lanes, _ = tiles.shape
    half = {"upper": count * lanes * 2}
    if reordering:
        halves = tiles.reshape(count, 2, -1).swapaxes(0, 1)
        return halves.tobytes(), half | {"dram.last_beat": half["upper"] - 1}
    runs = {"dram.last_beat": 3, "dram.last_run": lanes // 2 - 1, "dram.run_step": 4 * count}
    return tiles.swapaxes(0, 1).tobytes(), half | runs | {"dram.last_block": count - 1, "dram.block_step": 4}
