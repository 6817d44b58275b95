"""Cut each layer into tiles of rows, columns and channels, one to a core.

Every layer first gets the fewest cores that hold it. Spare cores then go to whichever layer is slowest.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from gatewright.blocks.noc.topology import LEAVES
from gatewright.blocks.snn.chip import MEMORIES, Chip
from gatewright.blocks.snn.isa import LANES
from gatewright.blocks.snn.network import MOST_NEURONS, Layer, Network, Shape
from gatewright.blocks.snn.wiring import Wiring, wire
from gatewright.blocks.spiking.lif import Integers
from gatewright.errors import GatewrightError

Tile = tuple[int, int, int]
"""Rows, columns and channels."""
_WORTHWHILE_SHARE = 0.9
"""More cores must cut a layer's time to this share."""


@dataclass(frozen=True)
class Part:
    layer: int
    first_id: int
    wiring: Wiring


@dataclass(frozen=True)
class Partition:
    parts: tuple[Part, ...]
    """Layer by layer."""
    ids: list[Integers]
    """The chip's number for each neuron of the input, and then of each layer."""

    @property
    def pages(self) -> int:
        return int(self.ids[-1].max()) // LANES + 1


def _round_up(value: float, unit: int) -> int:
    return math.ceil(value / unit) * unit


def _grid(shape: Shape) -> Integers:
    """Neuron numbers as [rows, columns, channels]. A pixel's channels share their inputs, so share a word."""
    numbers = np.arange(math.prod(shape)).reshape(shape[0], -1, shape[-1] if len(shape) > 1 else 1)
    return numbers.transpose(1, 2, 0)


def _tiles(shape: Shape, tile: Tile) -> list[Integers]:
    grid = _grid(shape)
    spans = [
        [slice(at, at + n) for at in range(0, size, n)] for size, n in zip(grid.shape, tile, strict=True)
    ]
    return [grid[where].ravel() for where in itertools.product(*spans)]


def _numbered(groups: Sequence[Integers], first: int) -> tuple[Integers, list[int]]:
    """Each neuron's number on the chip, and where each group starts and the last ends: on whole pages."""
    ids, starts = np.empty(sum(map(len, groups)), np.int64), [first]
    for group in groups:
        ids[group] = starts[-1] + np.arange(len(group))
        starts.append(starts[-1] + _round_up(len(group), LANES))
    return ids, starts


class _Choices:
    """A layer's tile sizes, from the fewest cores up, judged by the tile in the layer's middle."""

    def __init__(self, number: int, layer: Layer, before: Shape, chip: Chip, rate: float) -> None:
        self.number, self.layer, self.chip, self.rate = number, layer, chip, rate
        self.input_ids, (_, end) = _numbered([_grid(before).ravel()], 0)
        self.own_ids, _ = _numbered([_grid(layer.shape).ravel()], end)
        self.grid = _grid(layer.shape)
        rows, columns, channels = (
            {min(size, _round_up(size / cuts, unit)) for cuts in range(1, size + 1)}
            for size, unit in zip(self.grid.shape, (1, 1, LANES), strict=True)
        )
        # A layer of few channels still fills a row, from several pixels.
        tiles = itertools.product(rows, columns, channels)
        self.tiles = [tile for tile in tiles if math.prod(tile) <= chip.neurons]
        self.tiles.sort(key=lambda tile: (self.cores(tile), tile[0] + tile[1], tile))
        self.judged: dict[Tile, float] = {}
        finest = self._middle(self.tiles[-1])
        if not self.fits(finest):
            raise self.refusal(finest)

    def cores(self, tile: Tile) -> int:
        return math.prod(math.ceil(size / n) for size, n in zip(self.grid.shape, tile, strict=True))

    def fits(self, wiring: Wiring) -> bool:
        return all(size <= getattr(self.chip, name) for name, size in wiring.needs().items())

    def refusal(self, wiring: Wiring) -> GatewrightError:
        short = {name: size for name, size in wiring.needs().items() if size > getattr(self.chip, name)}
        needs = " and ".join(
            f"{size} {name} (it has {getattr(self.chip, name)})" for name, size in short.items()
        )
        larger = {name: 1 << (size - 1).bit_length() for name, size in short.items()}
        remedy = "Choose " + " and ".join(f"{name} {size}" for name, size in larger.items()) + ", or give"
        if any(size > MEMORIES[name] for name, size in larger.items()):
            remedy = "Give"
        return GatewrightError(
            f"However layer {self.number} is cut, a core needs {needs}. {remedy} its neurons fewer inputs."
        )

    def _middle(self, tile: Tile) -> Wiring:
        whole_tiles = [size // n for size, n in zip(self.grid.shape, tile, strict=True)]
        starts = [count // 2 * n if count > 2 else 0 for count, n in zip(whole_tiles, tile, strict=True)]
        where = tuple(slice(at, at + n) for at, n in zip(starts, tile, strict=True))
        return wire(self.layer, self.grid[where].ravel(), self.input_ids, self.own_ids)

    def cycles(self, tile: Tile) -> float:
        """Infinite if the tile does not fit."""
        if tile not in self.judged:
            wiring = self._middle(tile)
            self.judged[tile] = wiring.cycles(self.rate) if self.fits(wiring) else math.inf
        return self.judged[tile]

    def better(self, cycles: float, most_cores: float) -> Iterator[Tile]:
        """For each count of cores in turn, the quickest tile that beats `cycles`."""
        for cores, group in itertools.groupby(self.tiles, self.cores):
            if cores > most_cores:
                return
            tile = min(group, key=self.cycles)
            if self.cycles(tile) < cycles:
                yield tile


def _choose(layers: list[_Choices], cores: int) -> list[Tile]:
    """A tile size for each layer."""
    tiles = [next(layer.better(math.inf, math.inf)) for layer in layers]
    counts = [layer.cores(tile) for layer, tile in zip(layers, tiles, strict=True)]
    if sum(counts) > cores:
        raise GatewrightError(
            f"The network needs {sum(counts)} cores ({' + '.join(map(str, counts))}, layer by layer), but "
            f"the chip has {cores}. Choose {_round_up(sum(counts), LEAVES)} cores, or larger ones."
        )
    growing = set(range(len(layers)))
    while growing:
        index = max(sorted(growing), key=lambda index: layers[index].cycles(tiles[index]))
        layer, spare = layers[index], cores - sum(counts)
        if tile := next(
            layer.better(_WORTHWHILE_SHARE * layer.cycles(tiles[index]), counts[index] + spare), None
        ):
            tiles[index], counts[index] = tile, layer.cores(tile)
        else:
            growing.remove(index)
    return tiles


def partition(network: Network, chip: Chip, rates: Sequence[float], tiles: Sequence[Tile] = ()) -> Partition:
    """`rates` is the share of each layer's inputs that spike in a step. `tiles` fixes the first layers'."""
    layers = [
        _Choices(index + 1, layer, network.shapes[index], chip, rates[index])
        for index, layer in enumerate(network.layers)
    ]
    for layer, tile in zip(layers, tiles, strict=False):
        if len(tile) != 3 or not all(1 <= n <= size for n, size in zip(tile, layer.grid.shape, strict=True)):
            raise GatewrightError(f"Layer {layer.number}'s tile {tile} must lie within {layer.grid.shape}.")
        rows, columns, channels = tile
        layer.tiles = [(rows, columns, channels)]
        if math.isinf(layer.cycles(layer.tiles[0])):
            raise GatewrightError(f"Layer {layer.number}'s tile {tile} does not fit a core. Make it smaller.")
    while True:
        input_ids, starts = _numbered([_grid(network.input_shape).ravel()], 0)
        ids, parts = [input_ids], list[Part]()
        for index, (layer, tile) in enumerate(zip(layers, _choose(layers, chip.cores), strict=True)):
            groups = _tiles(layer.layer.shape, tile)
            own, starts = _numbered(groups, starts[-1])
            wirings = [wire(layer.layer, group, ids[-1], own) for group in groups]
            if unfit := [wiring for wiring in wirings if not layer.fits(wiring)]:
                # The middle tile misjudged it, as when the layer before leaves pages partly empty.
                layer.judged[tile] = math.inf
                if next(layer.better(math.inf, math.inf), None) is None:
                    raise layer.refusal(unfit[0])
                break
            ids.append(own)
            parts += map(Part, itertools.repeat(index), starts, wirings)
        else:
            if starts[-1] > MOST_NEURONS:
                raise GatewrightError(
                    f"The network needs {starts[-1]} neuron numbers; a chip has {MOST_NEURONS}."
                )
            return Partition(tuple(parts), ids)
