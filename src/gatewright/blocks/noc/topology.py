"""Where cores and routers lie, and the way that a packet takes between them."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gatewright.errors import GatewrightError

NORTH, EAST, SOUTH, WEST, LOCAL = range(5)
LEAVES, PORTS = 4, 6
MOST_CORES = 1024

Link = tuple[int, int]
"""A router and one of its output ports."""


@dataclass(frozen=True)
class Topology:
    """A mesh of `columns` by `rows` tiles, each with a tree router and four cores, or else with one core.

    Endpoints are the cores, tile by tile and row by row, and then the host, which is north of tile 0.
    Routers are those of the mesh, one a tile, and then those of the trees.
    """

    columns: int
    rows: int
    tree: bool = True

    def __post_init__(self) -> None:
        if min(self.columns, self.rows) < 1 or self.cores > MOST_CORES:
            raise GatewrightError(
                f"A mesh of {self.columns} by {self.rows} cannot be built: "
                f"give it at least one column and row, and at most {MOST_CORES} cores."
            )

    @classmethod
    def of(cls, cores: int, tree: bool = True) -> Topology:
        """The squarest mesh with exactly this many cores."""
        tiles, odd = divmod(cores, LEAVES if tree else 1)
        if odd or not 1 <= cores <= MOST_CORES:
            multiple = f", in multiples of {LEAVES}" if tree else ""
            raise GatewrightError(f"A chip cannot have {cores} cores: choose up to {MOST_CORES}{multiple}.")
        rows = max(rows for rows in range(1, math.isqrt(tiles) + 1) if tiles % rows == 0)
        return cls(tiles // rows, rows, tree)

    @property
    def tiles(self) -> int:
        return self.columns * self.rows

    @property
    def leaves(self) -> int:
        """Cores on a tile."""
        return LEAVES if self.tree else 1

    @property
    def cores(self) -> int:
        return self.tiles * self.leaves

    @property
    def host(self) -> int:
        return self.cores

    @property
    def endpoints(self) -> int:
        return self.cores + 1

    @property
    def routers(self) -> int:
        return 2 * self.tiles if self.tree else self.tiles

    @property
    def link_shape(self) -> tuple[int, int]:
        return self.routers, PORTS

    def tile(self, endpoint: int) -> int:
        return 0 if endpoint == self.host else endpoint // self.leaves

    def path(self, source: int, target: int) -> list[Link]:
        """Each router that a packet passes and the port that it leaves by: along the row, then the column."""
        tile, last = self.tile(source), self.tile(target)
        links = []
        if self.tree and source != self.host:
            if tile == last and target != self.host:
                return [(self.tiles + tile, target % LEAVES)]
            links.append((self.tiles + tile, LEAVES + source % 2))
        strides = {NORTH: -self.columns, EAST: 1, SOUTH: self.columns, WEST: -1}
        while tile != last:
            across = last % self.columns - tile % self.columns
            if across > 0:
                heading = EAST
            elif across < 0:
                heading = WEST
            else:
                heading = SOUTH if last > tile else NORTH
            links.append((tile, heading))
            tile += strides[heading]
        if target == self.host:
            return [*links, (0, NORTH)]
        if not self.tree:
            return [*links, (tile, LOCAL)]
        return [*links, (tile, LOCAL + target % 2), (self.tiles + tile, target % LEAVES)]

    def links(self, source: int, targets: Iterable[int]) -> set[Link]:
        """The links that one multicast packet crosses, each once."""
        return {link for target in targets for link in self.path(source, target)}

    @cached_property
    def mesh_distance(self) -> NDArray[np.int64]:
        """[source, target]: the links between mesh routers on the path."""
        row, column = np.divmod([self.tile(endpoint) for endpoint in range(self.endpoints)], self.columns)
        return abs(row - row[:, None]) + abs(column - column[:, None])

    @cached_property
    def hops(self) -> NDArray[np.int64]:
        """[source, target]: the routers on the path, tree routers included. Cores of one tree are 1 apart."""
        has_tree = ((np.arange(self.endpoints) != self.host) & self.tree).astype(np.int64)
        trees = has_tree + has_tree[:, None]
        return np.where((self.mesh_distance == 0) & (trees == 2), 1, self.mesh_distance + 1 + trees)
