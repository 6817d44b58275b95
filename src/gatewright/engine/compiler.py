"""Operations to a program: bands, places on chip and in DRAM, transfers, and the waits between the units."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import NamedTuple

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
from gatewright.engine.operations import PATCH, Map, Operation, Pixels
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


class _Home(NamedTuple):
    """Where a tensor lies in DRAM."""

    region: str
    beat: int


class _Origin(NamedTuple):
    """A tensor's first row on chip, and the word of the buffer where that is."""

    row: int
    word: int


class _Request(NamedTuple):
    """Room in the buffer for one band of a tensor that the operation at `position` of a chain uses."""

    area: int
    """The word from which to look: LOADING, WORKING or STORING."""
    position: int
    tensor: str
    words: int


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
        self.hazards, self.ring, self.steps = Hazards(), Ring(), Counter[str]()
        self.node = ""  # the one to blame for an error
        self.constants = bytearray()
        self.chunks: dict[Hashable, dict[str, int]] = {}
        self.homes = {INPUT: _Home("input", 0), operations[-1].name: _Home("output", 0)}
        self.scratch_beats = 0
        self.in_scratch: list[Instruction] = []  # whose addresses move, as scratch space is placed last

    def add(self, chain: list[Operation]) -> None:
        tiles = [make_tiles(operation, self.engine) for operation in chain]
        for operation, its_tiles in zip(chain, tiles, strict=True):
            self.node = operation.array.node
            if its_tiles.group_tiles > RING_TILES:
                raise UnsupportedError(
                    f"each output needs {its_tiles.group_tiles:,} words of weights, "
                    f"and the engine holds {RING_TILES}",
                    "Pool before it, or give it fewer inputs",
                )
        self.node = chain[0].array.node
        result, shape = chain[-1].name, chain[-1].output
        words = shape.height * shape.row_words
        fits = self.options.fusion and words <= _RESIDENT_WORDS
        if result not in self.homes and not (fits and place(self.resident, result, words, WORKING, STORING)):
            self.homes[result] = _Home("program", self.scratch_beats)
            self.scratch_beats += shape.height * shape.row_beats
        all_tiles = sum(each.groups * each.group_tiles for each in tiles)
        # Thin bands cost nothing while the weights stay in the ring from one to the next.
        bands, buffers = self._bands(chain, thin=all_tiles <= RING_TILES - _CHUNK_TILES)
        for number, outputs in enumerate(bands):
            origins = {name: _Origin(0, words.start) for name, words in self.resident.items()}
            for position, (operation, its_tiles) in enumerate(zip(chain, tiles, strict=True)):
                self.node, band = operation.array.node, band_of(operation, outputs)
                for name in dict.fromkeys(operation.inputs):
                    if name in self.homes:
                        origins[name] = _Origin(band.inputs.start, buffers[position, name, number % 2].start)
                        self._load(operation, name, band.inputs, origins[name].word)
                if operation.name not in self.resident:
                    word = buffers[position, operation.name, number % 2].start
                    origins[operation.name] = _Origin(outputs.start, word)
                self._compute(operation, its_tiles, band, outputs, origins)
            if result in self.homes:
                self._move("store", chain[-1], result, outputs, origins[result].word)
        self.unread.subtract(name for operation in chain for name in operation.inputs)
        self.resident = {name: words for name, words in self.resident.items() if self.unread[str(name)]}

    def _bands(self, chain: list[Operation], thin: bool) -> tuple[list[range], dict[Hashable, range]]:
        """The fewest bands that fit, and each buffer by its operation, tensor and band's parity."""
        height = chain[-1].output.height
        for rows in sorted({math.ceil(height / count) for count in range(1, height + 1)}, reverse=True):
            bands = [range(start, min(start + rows, height)) for start in range(0, height, rows)]
            requests = sorted(self._requests(chain, bands))
            largest_transfer = max((each.words for each in requests if each.area != WORKING), default=0)
            if thin and rows > 1 and largest_transfer > _STAGED_WORDS:
                continue
            buffers = self._placed(requests, double_buffered=len(bands) > 1)
            if buffers is None and rows == 1:  # the last resort: transfers wait for the array
                buffers = self._placed(requests, double_buffered=False)
            if buffers is not None:
                return bands, buffers
        raise UnsupportedError(
            f"the rows that it needs at once take over {WORDS * TERMS // 1024} KiB",
            "Use a narrower map, or fewer channels",
        )

    def _requests(self, chain: list[Operation], bands: list[range]) -> Iterator[_Request]:
        for position, operation in enumerate(chain):
            rows_read = max(len(band_of(operation, band).inputs) for band in bands)
            for name in set(operation.inputs) & self.homes.keys():
                yield _Request(LOADING, position, name, rows_read * self.maps[name].row_words)
            if operation.name not in self.resident:
                area = STORING if operation.name in self.homes else WORKING
                yield _Request(area, position, operation.name, len(bands[0]) * operation.output.row_words)

    def _placed(self, requests: list[_Request], double_buffered: bool) -> dict[Hashable, range] | None:
        taken = dict(self.resident)
        for area, position, name, words in sorted(requests, key=lambda each: each.area == WORKING):
            even, odd = (position, name, 0), (position, name, 1)
            keys = [even, odd] if double_buffered and area != WORKING else [even]
            if not all(place(taken, key, words, area) or place(taken, key, words, 0) for key in keys):
                return None
            taken.setdefault(odd, taken[even])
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
        if rows and operation.pixels:
            self._load_pixels(operation, operation.pixels, rows, word)
        elif rows:
            self._move("load", operation, name, rows, word)

    def _load_pixels(self, operation: Operation, pixels: Pixels, rows: range, word: int) -> None:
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
        self._issue("load", operation, fields, [], [_words(word, len(rows) * self.maps[INPUT].row_words)])

    def _move(self, opcode: str, operation: Operation, name: str, rows: range, word: int) -> None:
        shape, (region, start) = self.maps[name], self.homes[name]
        fields = {
            "place": word,
            "last_word_beat": shape.word_beats - 1,
            "region": REGIONS.index(region),
            "dram.address": start + rows.start * shape.row_beats,
            "dram.last_beat": len(rows) * shape.row_beats - 1,
        }
        in_memory = Span(f"dram {name}", shape.height, rows.start, len(rows))
        on_chip = _words(word, len(rows) * shape.row_words)
        if opcode == "load":
            self._issue(opcode, operation, fields, reads=[in_memory], writes=[on_chip])
        else:
            self._issue(opcode, operation, fields, reads=[on_chip], writes=[in_memory])
        if region == "program":
            self.in_scratch.append(self.instructions[-1])

    def _compute(
        self,
        operation: Operation,
        tiles: Tiles,
        band: Band,
        outputs: range,
        origins: dict[Hashable, _Origin],
    ) -> None:
        stage, seen, result = operation.array, self.maps[operation.inputs[0]], operation.output
        window, slices = stage.window, TERMS // self.engine.lanes

        def address(name: str, row: int) -> int:
            return origins[name].word + (row - origins[name].row) * self.maps[name].row_words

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
        groups, group_tiles = tiles.groups, tiles.group_tiles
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
                "source": (first + group // slices if stage.diagonal else first) % WORDS,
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
