"""The tiled core's table of weights and indices, and the wiring of its modules."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from gatewright.dataflow import dram
from gatewright.dataflow.kernels.base import Folding, admitted, delayed
from gatewright.dataflow.kernels.tiled import TiledCore
from gatewright.dataflow.layer_module import LayerModule
from gatewright.frontend.network import Ints
from gatewright.hdl.module import CLOCKED, Bits, Link, to_bits
from gatewright.hdl.weight_streams import stream_link

_WEIGHTS_AT_ONCE = 1 << 20
_TIMEOUT_PERIODS, _LEAST_TIMEOUT = 2, 256
"""A silence this long ends a batch."""


class TiledKernel(TiledCore):
    def emit(self, folding: Folding, module: LayerModule, sources: list[Link]) -> Link:
        f, tiling, source = folding, self.tiling(folding), sources[0]
        table, biases = self._tables(f)
        count_bits, x_bits = (2 * tiling.batch).bit_length(), _address_bits(self.input_depth(f))
        slots = 2 if f.source == "dram" else tiling.tiles
        idle, room, start = (module.signal(name) for name in ("idle", "room", "start"))
        frames, loaded = module.signal("frames", count_bits), module.signal("loaded", 2)
        written, x_address = module.signal("write_address", x_bits), module.signal("x_address", x_bits)
        w_address, step = module.signal("w_address", _address_bits(slots * tiling.steps)), _step(module)

        ports = {"idle_o": idle, "start_i": start, "frames_i": frames, "loaded_i": loaded, "step_o": step}
        ports |= {"x_address_o": x_address, "w_address_o": w_address}
        module.instance("gw_tile_walk", self._walk(f) | {"SLOTS": slots}, CLOCKED | ports)
        row = self._emit_weights(f, module, table, w_address, loaded, step)

        ports = {"clk": "clk", "write_i": admitted(source), "write_address_i": written}
        ports |= {"write_data_i": source.data, "read_address_i": x_address}
        x, lag = self._emit_inputs(f, module, ports, row)
        operands = _later(module, step, 1 + lag)
        timeout = _TIMEOUT_PERIODS * module.period + _LEAST_TIMEOUT
        parameters = {
            "FRAME": self.sources[0].size // tiling.word,
            "BATCH": tiling.batch,
            "TIMEOUT": timeout,
        }
        ports = {"s_valid_i": source.valid, "s_ready_o": source.ready, "write_address_o": written}
        ports |= {"may_start_i": f"{idle} && {room}", "start_o": start, "frames_o": frames}
        module.instance("gw_batcher", parameters, CLOCKED | ports | {"free_i": f"{operands}.ends_frame"})

        done, data = self._emit_sums(f, module, biases, operands, x, row, lag)
        if self.bank:
            # A bank moves to its next row of channels when told that a beat was valid.
            data = self.bank.emit(module, f.pe, 1, f.activation, f"{done}.ends_tile", data)
            done = _later(module, done, self.bank.latency(f.pe, f.activation))
        sink = module.link("results", f.pe, self.output.bits)
        parameters = {"WIDTH": sink.width, "POSITIONS": self.window.positions, "TILES": tiling.tiles}
        parameters |= {"BATCH": tiling.batch, "BLOCK": f.results == "block"}
        ports = {"room_o": room, "reserve_i": start, "frames_i": frames, "step_i": done, "data_i": data}
        module.instance("gw_tile_results", parameters, CLOCKED | ports | sink.as_sink())
        return sink

    def _tables(self, f: Folding) -> tuple[Bits, Ints]:
        """[tile and step, bit], weights lowest, then indices or corrections; and biases [tile, output]."""
        tiling, sum_bits = self.tiling(f), self.tables.sum_bits
        matrix = self.layer.weights.reshape(len(self.layer.bias), -1)
        table = np.empty((tiling.tiles, tiling.steps, tiling.width), np.uint8)
        biases = self.layer.bias.reshape(tiling.tiles, f.pe).copy()

        def tiled(values: Ints) -> Ints:
            return values.reshape(-1, f.pe, tiling.steps, f.simd).swapaxes(1, 2)

        at_once = max(1, _WEIGHTS_AT_ONCE // (f.pe * matrix.shape[1]))
        for first in range(0, tiling.tiles, at_once):
            tiles = slice(first, first + at_once)
            weights, columns = matrix[first * f.pe : (first + at_once) * f.pe], []
            if tiling.index_bits and self.sparsity:
                weights, indices = self.sparsity.compress(weights)
                columns.append(
                    to_bits(tiled(indices), self.sparsity.index_bits).reshape(-1, tiling.index_bits)
                )
            stored, excess = self.tables.dots_layout(f).encode(tiled(weights))
            if self.skips:
                # The bias counts every tap as padding, and a step that runs takes its own share out again.
                as_padding = self.window.pad_value * tiled(weights).sum(axis=3)
                biases[tiles] += as_padding.sum(axis=1)
                columns.append(to_bits(-excess - as_padding, sum_bits).reshape(len(stored), -1))
            else:
                biases[tiles] -= excess.sum(axis=1)
            table[tiles] = np.hstack([stored, *columns]).reshape(-1, tiling.steps, tiling.width)
        return table.reshape(-1, tiling.width), biases

    def _walk(self, f: Folding) -> dict[str, Any]:
        """The parameters of gw_tile_walk."""
        w, tiling, hold, advance = self.window, self.tiling(f), 1, 1
        if tiling.index_bits and self.sparsity:
            hold = math.ceil(self.sparsity.kept / f.simd)
            advance = self.sparsity.span if self.sparsity.scattered else 1
        return {
            "HEIGHT": w.height, "WIDTH": w.width, "PLANES": w.channels // tiling.word, "GROUPS": w.groups,
            "OUT_HEIGHT": w.out_height, "OUT_WIDTH": w.out_width, "KERNEL_Y": w.kernel[0],
            "KERNEL_X": w.kernel[1], "STRIDE_Y": w.stride[0], "STRIDE_X": w.stride[1], "PAD_TOP": w.pads[0],
            "PAD_LEFT": w.pads[1], "TAP_STEPS": tiling.tap_steps, "HOLD": hold, "ADVANCE": advance,
            "TILES": tiling.tiles, "BATCH": tiling.batch,
        }  # fmt: skip

    def _emit_weights(
        self, f: Folding, module: LayerModule, table: Bits, address: str, loaded: str, step: str
    ) -> str:
        """The table's row, a cycle after its address."""
        tiling = self.tiling(f)
        row = module.signal("row", tiling.width)
        parameters: dict[str, Any] = {"WIDTH": tiling.width, "BLOCK": f.weights == "block"}
        ports = {"address_i": address, "data_o": row}
        if f.source == "chip":
            parameters |= {"DEPTH": len(table), "CONTENTS": table}
            module.instance("gw_table", parameters, {"clk": "clk", "load_i": "'0"} | ports)
            module.lines.append(f"assign {loaded} = '1;")
            return row
        packing, stream = dram.packing_for(tiling.width), stream_link(self.name)
        module.ports += stream.declarations(incoming=True)
        module.streamed = packing.pack(table)
        parameters |= {"STREAM_BITS": stream.width, "GATHER": packing.gather, "SPLIT": packing.split}
        parameters |= {"STEPS": tiling.steps, "TILES": tiling.tiles}
        ports |= stream.as_source() | {"loaded_o": loaded, "free_i": f"{step}.ends_tile"}
        module.instance("gw_tile_weights", parameters, CLOCKED | ports)
        return row

    def _emit_inputs(
        self, f: Folding, module: LayerModule, ports: dict[str, str], row: str
    ) -> tuple[str, int]:
        """Each multiplier's input from a register, and how many cycles after the row it comes."""
        tiling, bits = self.tiling(f), self.sources[0].bits
        memory = {"DEPTH": self.input_depth(f), "BLOCK": f.buffer == "block"}
        if not (tiling.index_bits and self.sparsity):
            word = module.signal("word", f.simd * bits)
            ports = ports | {"read_i": "1'b1", "read_data_o": word}
            module.instance("gw_ram", memory | {"WIDTH": f.simd * bits}, ports)
            return delayed(module, word, 1, f.simd * bits), 1
        x = module.signal("selected", f.pe * f.simd * bits)
        parameters = {"OUTPUTS": f.pe, "TERMS": f.simd, "BITS": bits, "SPAN": self.sparsity.span}
        parameters |= {"WORD": tiling.word, "SCATTERED": self.sparsity.scattered}
        indices = f"{row}[{tiling.width - 1}-:{tiling.index_bits}]"
        module.instance("gw_selector", parameters | memory, ports | {"index_i": indices, "x_o": x})
        return x, 2 if self.sparsity.scattered else 1

    def _emit_sums(
        self, f: Folding, module: LayerModule, biases: Ints, step: str, x: str, row: str, lag: int
    ) -> tuple[str, str]:
        """Adds the multipliers and accumulators, and returns their step and their sums."""
        tiling, sum_bits = self.tiling(f), self.tables.sum_bits
        parameters = self.tables.dot_parameters(*self.dots(f))
        latency = parameters["DOT_LATENCY"]
        weight_bits = tiling.width - tiling.index_bits - tiling.correction_bits
        weights = delayed(module, f"{row}[{weight_bits - 1}:0]", lag, weight_bits)
        dots = module.unique("dots")
        module.lines.append(f"logic [{sum_bits - 1}:0] {dots}[{f.pe}];")
        module.instance("gw_dots", parameters, {"clk": "clk", "x_i": x, "w_i": weights, "sum_o": dots})
        corrections = "'0"
        if bits := tiling.correction_bits:
            corrections = delayed(module, f"{row}[{tiling.width - 1}-:{bits}]", lag + latency - 1, bits)
        done, sums = _step(module), module.signal("sums", f.pe * sum_bits)
        parameters = {"LANES": f.pe, "SUM_BITS": sum_bits, "TILES": tiling.tiles, "CORRECTED": self.skips}
        parameters |= {"BLOCK": self.biases_in_block(f), "BIASES": to_bits(biases, sum_bits)}
        ports = {"step_i": _later(module, step, latency), "dots_i": dots, "corrections_i": corrections}
        module.instance("gw_tile_sums", parameters, CLOCKED | ports | {"step_o": done, "sum_o": sums})
        return done, sums


def _address_bits(depth: int) -> int:
    return max(1, (depth - 1).bit_length())


def _step(module: LayerModule) -> str:
    name = module.unique("step")
    module.lines.append(f"gw_dataflow_pkg::step_t {name};")
    return name


def _later(module: LayerModule, step: str, cycles: int) -> str:
    late = _step(module)
    parameters = {"WIDTH": f"$bits({step})", "CYCLES": cycles, "RESET": True}
    module.instance("gw_delay", parameters, CLOCKED | {"data_i": step, "data_o": late})
    return late
