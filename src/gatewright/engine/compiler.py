"""Operations to a program: bands, places on chip and in DRAM, transfers, and the waits between the units."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from gatewright.engine.bands import Band, band_of, chains, scan_for
from gatewright.engine.hardware import BEAT_BYTES, RING_TILES, TERMS, Engine
from gatewright.engine.isa import (
    INSTRUCTION_BYTES,
    LOAD_MODES,
    MOST_PER_UNIT,
    REGIONS,
    FieldError,
    Instruction,
)
from gatewright.engine.memory import LOADING, STORING, WORDS, WORKING, Hazards, Ring, Span, place
from gatewright.engine.operations import PATCH, Map, Operation
from gatewright.engine.program import Options, Program, layout_of
from gatewright.engine.tiles import Tiles, in_dram, make_tiles
from gatewright.engine.translate import refusal, translate
from gatewright.frontend.graph import UnsupportedError
from gatewright.frontend.network import INPUT, Network

_CHUNK_TILES = 128
"""Of one WEIGHTS instruction, so that the ring holds at least two: one in use while the next arrives."""
_RESIDENT_WORDS = 2048
_STAGED_WORDS = 512
"""A band of about this size hides its transfers, and its first is soon there."""
_PAGE = 4096


def compile_network(network: Network, engine: Engine, options: Options | None = None) -> Program:
    options = options or Options()
    source, operations = translate(network, engine.lanes, options.fusion)
    compiler = _Compiler(source, operations, engine, options)
    for chain in chains(operations, options.fusion):
        try:
            compiler.add(chain)
        except FieldError as error:
            raise refusal(
                compiler.node, UnsupportedError(str(error), "Use a smaller map or kernel")
            ) from None
        except UnsupportedError as error:
            raise refusal(compiler.node, error) from None
    return compiler.finish()


class _Compiler:
    def __init__(self, source: Map, operations: list[Operation], engine: Engine, options: Options) -> None:
        self.operations, self.engine, self.options = operations, engine, options
        self.source, self.pixels = source, operations[0].pixels
        self.maps = {INPUT: source} | {operation.name: operation.output for operation in operations}
        if self.pixels:
            self.maps[INPUT] = Map(self.pixels.window.out_height, self.pixels.window.out_width, PATCH)
        self.unread = Counter(name for operation in operations for name in operation.inputs)
        self.resident: dict[Hashable, range] = {}
        self.instructions: list[Instruction] = []
        self.hazards, self.ring, self.steps, self.node = Hazards(), Ring(), Counter[str](), ""
        self.constants = bytearray()
        self.chunks: dict[Hashable, dict[str, int]] = {}
        # Each tensor in DRAM: its region and its first beat. Scratch space is placed last.
        self.homes = {INPUT: ("input", 0), operations[-1].name: ("output", 0)}
        self.scratch_beats = 0
        self.in_scratch: list[Instruction] = []

    def add(self, chain: list[Operation]) -> None:
        tiles = [make_tiles(operation, self.engine) for operation in chain]
        for operation, own in zip(chain, tiles, strict=True):
            self.node = operation.array.node
            if own.data.shape[1] > RING_TILES:
                raise UnsupportedError(
                    f"each output needs {own.data.shape[1]:,} words of weights, "
                    f"and the engine holds {RING_TILES}",
                    "Pool before it, or give it fewer inputs",
                )
        self.node = chain[0].array.node
        result, shape = chain[-1].name, chain[-1].output
        words = shape.height * shape.row_words
        fits = self.options.fusion and words <= _RESIDENT_WORDS
        if result not in self.homes and not (fits and place(self.resident, result, words, WORKING, STORING)):
            self.homes[result] = ("program", self.scratch_beats)
            self.scratch_beats += shape.height * shape.row_beats
        held = sum(own.data.shape[0] * own.data.shape[1] for own in tiles) <= RING_TILES - _CHUNK_TILES
        bands, buffers = self._bands(chain, small=held)
        for number, outputs in enumerate(bands):
            # Each tensor's first row on chip, and where that is.
            origins = {name: (0, words.start) for name, words in self.resident.items()}
            for index, (operation, own) in enumerate(zip(chain, tiles, strict=True)):
                self.node, band = operation.array.node, band_of(operation, outputs)
                for name in dict.fromkeys(operation.inputs):
                    if name in self.homes:
                        origins[name] = (band.inputs.start, buffers[index, name, number % 2].start)
                        self._load(operation, name, band.inputs, origins[name][1])
                if operation.name not in self.resident:
                    origins[operation.name] = (
                        outputs.start,
                        buffers[index, operation.name, number % 2].start,
                    )
                self._compute(operation, own, band, outputs, origins)
            if result in self.homes:
                self._move("store", chain[-1], result, outputs, origins[result][1])
        self.unread.subtract(name for operation in chain for name in operation.inputs)
        self.resident = {name: words for name, words in self.resident.items() if self.unread[str(name)]}

    def _bands(self, chain: list[Operation], small: bool) -> tuple[list[range], dict[Hashable, range]]:
        """The fewest bands that fit, and each buffer by its operation, tensor and band's parity."""
        height = chain[-1].output.height
        for rows in sorted({math.ceil(height / count) for count in range(1, height + 1)}, reverse=True):
            bands = [range(start, min(start + rows, height)) for start in range(0, height, rows)]
            wanted = []
            for index, operation in enumerate(chain):
                seen = max(len(band_of(operation, band).inputs) for band in bands)
                wanted += [(index, name, seen, LOADING) for name in set(operation.inputs) & self.homes.keys()]
                if operation.name not in self.resident:
                    wanted.append(
                        (index, operation.name, rows, STORING if operation.name in self.homes else WORKING)
                    )
            sized = [(start, i, name, count * self.maps[name].row_words) for i, name, count, start in wanted]
            if (
                small
                and rows > 1
                and any(start != WORKING and words > _STAGED_WORDS for start, *_, words in sized)
            ):
                continue
            for doubled in (True, False)[: 1 + (rows == 1)]:
                if (buffers := self._placed(sorted(sized), doubled and len(bands) > 1)) is not None:
                    return bands, buffers
        raise UnsupportedError(
            f"the rows that it needs at once take over {WORDS * TERMS // 1024} KiB",
            "Use a narrower map, or fewer channels",
        )

    def _placed(self, wanted: list[tuple[int, int, str, int]], doubled: bool) -> dict[Hashable, range] | None:
        taken = dict(self.resident)
        for start, index, name, words in sorted(wanted, key=lambda entry: entry[0] == WORKING):
            keys = [(index, name, parity) for parity in range(1 + (doubled and start != WORKING))]
            if not all(place(taken, key, words, start) or place(taken, key, words, 0) for key in keys):
                return None
            taken[index, name, 1] = taken[keys[-1]]
        return taken

    def _issue(
        self, opcode: str, operation: Operation, fields: dict[str, int], reads: list[Span], writes: list[Span]
    ) -> None:
        after = self.hazards.issue(opcode, reads, writes)
        if self.hazards.issued[opcode] > MOST_PER_UNIT:
            raise UnsupportedError(
                f"the program passes {MOST_PER_UNIT:,} instructions of one kind", "Use a smaller input"
            )
        if opcode == "weights" and not self.options.prefetch:
            after["conv"] = self.hazards.issued["conv"]
        self.instructions.append(Instruction(opcode, fields, after, operation.label))
        self.instructions[-1].encode()  # Checks the fields while the node is known.

    def _constant(self, data: bytes) -> dict[str, int]:
        self.constants += data
        return {"dram.address": (len(self.constants) - len(data)) // BEAT_BYTES}

    def _load(self, operation: Operation, name: str, rows: range, word: int) -> None:
        pixels = operation.pixels
        if not rows or not pixels:
            return self._move("load", operation, name, rows, word) if rows else None
        if rows.start == 0:
            table = np.pad(pixels.table, ((0, 0), (3 - pixels.window.channels, 5))).astype(np.uint8)
            fields = {"mode": LOAD_MODES.index("table"), "dram.last_beat": 255} | self._constant(
                table.tobytes()
            )
            self._issue("load", operation, fields, [], [])
        seen, scan = scan_for(pixels.window, rows)
        # A band of padding alone still reads a row, as no transfer is empty.
        fields = scan | {
            "mode": LOAD_MODES.index("pixels"),
            "pixel_bytes": pixels.window.channels,
            "place": word,
            "region": REGIONS.index("input"),
            "dram.address": seen.start * pixels.row_beats if seen else 0,
            "dram.last_beat": pixels.row_beats - 1,
            "dram.last_run": max(len(seen) - 1, 0),
            "dram.run_step": pixels.row_beats,
        }
        return self._issue(
            "load", operation, fields, [], [_words(word, len(rows) * self.maps[name].row_words)]
        )

    def _move(self, opcode: str, operation: Operation, name: str, rows: range, word: int) -> None:
        shape, (region, start) = self.maps[name], self.homes[name]
        fields = {
            "place": word,
            "last_word_beat": shape.word_beats - 1,
            "region": REGIONS.index(region),
            "dram.address": start + rows.start * shape.row_beats,
            "dram.last_beat": len(rows) * shape.row_beats - 1,
        }
        spans = [
            [Span(f"dram {name}", shape.height, rows.start, len(rows))],
            [_words(word, len(rows) * shape.row_words)],
        ]
        self._issue(opcode, operation, fields, *(spans if opcode == "load" else spans[::-1]))
        self.in_scratch += self.instructions[-1:] * (region == "program")

    def _compute(
        self,
        operation: Operation,
        tiles: Tiles,
        band: Band,
        outputs: range,
        origins: dict[Hashable, tuple[int, int]],
    ) -> None:
        stage, seen, result = operation.array, self.maps[operation.inputs[0]], operation.output
        window, slices = stage.window, TERMS // self.engine.lanes

        def address(name: str, row: int) -> int:
            return origins[name][1] + (row - origins[name][0]) * self.maps[name].row_words

        top, left = band.rows.start * window.stride[0] - window.pads[0], -window.pads[1]
        first, *other = (address(name, top) + left * seen.words for name in operation.inputs)
        steps = {
            "row_step": window.stride[0] * seen.row_words,
            "pixel_step": window.stride[1] * seen.words,
            "tap_row_step": other[0] - first if other else window.dilation[0] * seen.row_words,
            "tap_step": window.dilation[1] * seen.words,
            "top": top,
            "left": left,
        }
        groups, group_tiles = tiles.data.shape[:2]
        shared = band.scan | {name: value % WORDS for name, value in steps.items()} | {
            "last_tap_row": stage.weights.shape[1] - 1, "last_tap": stage.weights.shape[2] - 1,
            "last_word": tiles.words - 1, "last_repeat": tiles.repeats - 1,
            "height": window.height, "width": window.width, "pad": window.pad_value,
            "stride_y": window.stride[0], "stride_x": window.stride[1],
            "dilation_y": 0 if other else window.dilation[0], "dilation_x": window.dilation[1],
            "group_tiles": group_tiles % RING_TILES, "target_step": result.words * slices,
            "diagonal": stage.diagonal, "one_tile": tiles.one_tile, "maximum": operation.maximum,
            "raw": stage.lines is None, "depthwise": operation.depthwise is not None,
        }  # fmt: skip
        reads = [
            _words(address(name, band.inputs.start), len(band.inputs) * seen.row_words)
            for name in operation.inputs
        ]
        written = _words(address(operation.name, outputs.start), len(outputs) * result.row_words)
        chunk = max(1, _CHUNK_TILES // group_tiles) if self.options.reordering else 1
        for group in range(0, groups, chunk):
            weights = self._weights(operation, group, tiles.data[group : group + chunk])
            fields = shared | {
                "last_group": weights.length // group_tiles - 1,
                "source": (first + stage.diagonal * (group // slices)) % WORDS,
                "tile": weights.start,
                "target": written.start * slices + group * result.element_bytes,
                "line": group * window.out_width if operation.depthwise else 0,
            }
            self._issue("conv", operation, fields, [*reads, weights], [written])
        self.steps[operation.label] += groups * len(band.rows) * window.out_width * tiles.steps

    def _weights(self, operation: Operation, group: int, data: np.ndarray) -> Span:
        key, tiles = (operation.name, group), data.reshape(-1, *data.shape[2:])
        start, missing = self.ring.find(key, len(tiles))
        span = Span("ring", RING_TILES, start, len(tiles))
        if key not in self.chunks:
            stored, descriptor = in_dram(tiles, self.options.reordering)
            self.chunks[key] = descriptor | self._constant(stored)
        if missing:
            self._issue("weights", operation, self.chunks[key] | {"place": start}, [], [span])
        return span

    def finish(self) -> Program:
        self.instructions.append(Instruction("end"))
        code_bytes = _pages(len(self.instructions) * INSTRUCTION_BYTES)
        constant_bytes = _pages(len(self.constants))
        for each in self.instructions:
            if "dram.address" in each.fields and not each.fields.get("region"):
                each.fields["dram.address"] += code_bytes // BEAT_BYTES
        for each in self.in_scratch:
            each.fields["dram.address"] += constant_bytes // BEAT_BYTES
        code = b"".join(each.encode() for each in self.instructions)
        source = layout_of(self.source)
        if self.pixels:
            source = replace(
                source, pixel_bytes=source.channels, row_bytes=self.pixels.row_beats * BEAT_BYTES
            )
        return Program(
            self.engine, self.operations, self.instructions, code.ljust(code_bytes, b"\0") + self.constants,
            code_bytes + constant_bytes + _pages(self.scratch_beats * BEAT_BYTES),
            source, layout_of(self.operations[-1].output), self.steps,
        )  # fmt: skip


def _words(start: int, count: int) -> Span:
    return Span("buffer", WORDS, start, count)


def _pages(size: int) -> int:
    return math.ceil(size / _PAGE) * _PAGE
