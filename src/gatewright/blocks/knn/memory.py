"""What lies where in HBM, and the formats of points, nodes and results. docs/papers/knn.md describes them."""

import math
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from gatewright.blocks.knn.reference import NO_NEIGHBOUR, Integers, Neighbours, Octree
from gatewright.blocks.knn.settings import LINE_SLOTS, MAX_COORDINATE
from gatewright.eda.verify import Mismatch

SLOT_BYTES, WORD_BYTES = 8, 32
LINE_BYTES = SLOT_BYTES * LINE_SLOTS


@dataclass(frozen=True)
class MemoryMap:
    """Byte addresses, under the names of their registers."""

    points_at: int
    queries_at: int
    results_at: int
    nodes_at: int
    heap_at: int
    heap_end: int


def plan_memory(tree: Octree, queries: int, k: int) -> MemoryMap:
    """Just the room that this tree takes, so that hardware which takes more is caught."""
    split_counts = tree.count[tree.inner].tolist()
    slots = [len(tree.points), queries, queries * k, len(split_counts) * WORD_BYTES // SLOT_BYTES]
    # A split gives each of its eight children room for all of its points, in an odd number of lines.
    heap_lines = sum(8 * (math.ceil(count / LINE_SLOTS) | 1) for count in split_counts)
    lines = [*(math.ceil(count / LINE_SLOTS) for count in slots), heap_lines]
    return MemoryMap(*(LINE_BYTES * line for line in accumulate(lines, initial=0)))


def memory_image(plan: MemoryMap, points: Integers, queries: Integers) -> NDArray[np.uint8]:
    memory = np.zeros(plan.heap_end, np.uint8)
    for address, cloud in ((plan.points_at, points), (plan.queries_at, queries)):
        _slots(memory, address, len(cloud))[:, :3] = cloud
    return memory


def read_results(memory: NDArray[np.uint8], plan: MemoryMap, queries: int, k: int) -> Neighbours:
    fields = _slots(memory, plan.results_at, queries * k).view("<u4").reshape(queries, k, 2).astype(np.int64)
    fields[fields == 2**32 - 1] = NO_NEIGHBOUR
    return Neighbours(indices=fields[..., 1], squared_distances=fields[..., 0])


def require_tree(memory: NDArray[np.uint8], plan: MemoryMap, tree: Octree) -> None:
    """Memory holds the model's tree: the same nodes, and in each leaf the same points in the same order."""
    inner, pending = tree.inner, [(0, plan.nodes_at)]
    for node, address in pending:
        entries = memory[address : address + WORD_BYTES].view("<u4").tolist()
        for octant, (child, entry) in enumerate(zip(tree.children[node].tolist(), entries, strict=True)):
            count = int(tree.count[child]) if child >= 0 else 0
            # The entries are gw_knn_pkg's inner_t and leaf_t.
            if child >= 0 and inner[child]:
                kind, word = divmod(entry, 2**27)
                right = kind == 16 + (count.bit_length() - 1) // 2
                pending.append((child, word * WORD_BYTES))
            else:
                stored, line = divmod(entry, 2**23)
                members = tree.order[tree.start[child] :][:count]
                right = stored == count and _leaf_holds(memory, line, members, tree.points)
            if not right:
                raise Mismatch(f"the tree differs at octant {octant} of the node at {address:#x}")


def _leaf_holds(memory: NDArray[np.uint8], line: int, members: Integers, points: Integers) -> bool:
    slots = _slots(memory, line * LINE_BYTES, len(members)).astype(np.int64)
    axes, spare = slots[:, :3], slots[:, 3]
    indices = spare * 8 + (axes >> 15) @ (1, 2, 4)
    return np.array_equal(indices, members) and np.array_equal(axes & MAX_COORDINATE, points[members])


def _slots(memory: NDArray[np.uint8], address: int, count: int) -> NDArray[np.uint16]:
    return memory[address : address + count * SLOT_BYTES].view("<u2").reshape(-1, 4)
