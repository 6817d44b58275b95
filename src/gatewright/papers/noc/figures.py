"""Latency against load, and the heat map of the links."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize

from gatewright.blocks.noc.topology import EAST, LEAVES, LOCAL, NORTH, SOUTH, WEST, Topology
from gatewright.papers.noc.studies import HEADLINE, LOADS, Curve
from gatewright.report.style import PAPER, figure

LABELS = {
    "shared": "shared pool",
    "private": "private channels",
    "fifo": "one queue a port",
    "plain": "plain mesh",
    "deep": "buffers 256 times as deep",
}
_HEADINGS = {NORTH: (0, -1), EAST: (1, 0), SOUTH: (0, 1), WEST: (-1, 0)}
_TREE = np.array([0.48, 0.48])
_CORES = 0.25 * np.array([(0, -1), (1, 0), (0, 1), (-1, 0)])


def draw_curves(path: Path, curves: Mapping[tuple[int, str], Mapping[str, Curve]]) -> None:
    """`curves` is by cores and variant, and then by traffic."""
    sizes = sorted({cores for cores, _ in curves})
    names = list(curves[sizes[-1], "private"])
    with figure(path, len(sizes), len(names), (2.7 * len(names), 0.4 + 2.7 * len(sizes))) as grid:
        for cores, row in zip(sizes, np.reshape(grid, (len(sizes), -1)), strict=True):
            for name, axes in zip(names, row, strict=True):
                if name not in curves[cores, "private"]:
                    axes.set_visible(False)
                    continue
                for index, (variant, label) in enumerate(LABELS.items()):
                    if curve := curves.get((cores, variant), {}).get(name):
                        style = {"color": f"C{index}", "marker": ".", "zorder": 9 - index}
                        axes.semilogy(curve.loads, curve.mean, label=label, linewidth=1, **style)
                marked = curves[cores, "private"][name].loads[LOADS.index(HEADLINE)]
                axes.axvline(marked, color=PAPER, linestyle=":")
                axes.set(title=f"{name.replace('_', ' ')}, {cores} cores", xlabel="packets a core and cycle")
            row[0].set_ylabel("mean latency (cycles)")
        row[0].figure.legend(
            *row[0].get_legend_handles_labels(), loc="outside lower center", ncols=len(LABELS)
        )


def draw_links(path: Path, topology: Topology, counters: Mapping[str, Any]) -> None:
    """One map for each placement's counters [router, port]. Traffic keeps to the right of each link."""
    lines, scale = _link_lines(topology), Normalize(0, max(np.max(each) for each in counters.values()))
    with figure(path, 1, len(counters), (1 + 4.5 * len(counters), 4.6)) as grid:
        for axes, (title, packets) in zip(np.ravel(grid), counters.items(), strict=True):
            heat = LineCollection(
                list(lines.values()), cmap="YlOrRd", norm=scale, linewidths=9 / max(4, topology.columns)
            )
            heat.set_array([packets[router][port] for router, port in lines])
            axes.add_collection(heat)
            tiles = np.array([_position(topology, tile) for tile in range(topology.tiles)])
            axes.scatter(*tiles.T, marker="s", color="black", zorder=3, label="mesh router")
            axes.scatter(*(tiles + _TREE).T, color="black", s=14, zorder=3, label="tree router")
            cores = (tiles[:, None] + _TREE + _CORES).reshape(-1, 2)
            axes.scatter(*cores.T, color=PAPER, s=10, zorder=3, label="core")
            axes.set(title=title, aspect="equal", ylim=(topology.rows - 0.2, -0.5))
            axes.set_axis_off()
        axes.figure.colorbar(heat, ax=grid, label="packets", shrink=0.8)
        axes.figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)


def _position(topology: Topology, tile: int) -> Any:
    return np.array([tile % topology.columns, tile // topology.columns], float)


def _link_lines(topology: Topology) -> dict[tuple[int, int], Any]:
    def line(start: Any, end: Any, lane: int) -> Any:
        along = (end - start) / np.linalg.norm(end - start)
        return np.array([start, end]) + 0.02 * lane * np.array([-along[1], along[0]])

    lines = {(0, NORTH): line(np.zeros(2), np.array([0, -0.4]), 1)}
    for tile in range(topology.tiles):
        mesh, tree = _position(topology, tile), topology.tiles + tile
        for port, heading in _HEADINGS.items():
            if (mesh + heading >= 0).all() and (mesh + heading < (topology.columns, topology.rows)).all():
                lines[tile, port] = line(mesh, mesh + heading, 1)
        for trunk in range(2):
            lines[tile, LOCAL + trunk] = line(mesh, mesh + _TREE, 1 + 2 * trunk)
            lines[tree, LEAVES + trunk] = line(mesh + _TREE, mesh, 1 + 2 * trunk)
        lines |= {(tree, leaf): line(mesh + _TREE, mesh + _TREE + _CORES[leaf], 0) for leaf in range(LEAVES)}
    return lines
