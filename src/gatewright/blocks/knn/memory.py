"""What lies where in HBM, and the formats of points, nodes and results. docs/knn.md describes them."""

from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from gatewright.blocks.knn.reference import NOBODY, Integers, Neighbours, Octree
from gatewright.blocks.knn.settings import LINE_SLOTS, MAX_COORDINATE
from gatewright.errors import GatewrightError

SLOT_BYTES, WORD_BYTES = 8, 32
LINE_BYTES = SLOT_BYTES * LINE_SLOTS


@dataclass(frozen=True)
class MemoryMap:
    """Byte addresses, in the order of their registers."""

    points: int
    queries: int
    results: int
    nodes: int
    heap: int
    end: int


def plan_memory(tree: Octree, queries: int, k: int) -> MemoryMap:
    """Just the room that this tree takes, so that hardware which takes more is caught."""
    split = tree.count[tree.inner]
    slots = [len(tree.points), queries, queries * k, len(split) * WORD_BYTES // SLOT_BYTES]
    lines = [-(-count // LINE_SLOTS) for count in slots] + [8 * int((-(-split // LINE_SLOTS) | 1).sum())]
    return MemoryMap(*(LINE_BYTES * line for line in accumulate(lines, initial=0)))


def memory_image(plan: MemoryMap, points: Integers, queries: Integers) -> NDArray[np.uint8]:
    memory = np.zeros(plan.end, np.uint8)
    for address, cloud in ((plan.points, points), (plan.queries, queries)):
        _slots(memory, address, len(cloud))[:, :3] = cloud
    return memory


def read_results(memory: NDArray[np.uint8], plan: MemoryMap, queries: int, k: int) -> Neighbours:
    fields = _slots(memory, plan.results, queries * k).view("<u4").reshape(queries, k, 2).astype(np.int64)
    fields[fields == 2**32 - 1] = NOBODY
    return Neighbours(indices=fields[..., 1], squared_distances=fields[..., 0])


def require_tree(memory: NDArray[np.uint8], plan: MemoryMap, tree: Octree) -> None:
    """Memory holds the model's tree: the same nodes, and in each leaf the same points in the same order."""
    inner, pending = tree.inner, [(0, plan.nodes)]
    for node, address in pending:
        entries = memory[address : address + WORD_BYTES].view("<u4").tolist()
        for octant, (child, entry) in enumerate(zip(tree.children[node].tolist(), entries, strict=True)):
            count = int(tree.count[child]) if child >= 0 else 0
            if child >= 0 and inner[child]:
                right = entry >> 27 == 16 + (count.bit_length() - 1) // 2
                pending.append((child, entry % 2**27 * WORD_BYTES))
            elif right := entry >> 23 == count:
                slots = _slots(memory, entry % 2**23 * LINE_BYTES, count).astype(np.int64)
                indices = slots[:, 3] * 8 + (slots[:, :3] >> 15) @ (1, 2, 4)
                right = np.array_equal(indices, tree.order[tree.start[child] :][:count])
                right = right and np.array_equal(slots[:, :3] & MAX_COORDINATE, tree.points[indices])
            if not right:
                raise GatewrightError(
                    f"The RTL's tree differs from the model's at octant {octant} of the node at {address:#x}."
                )


def _slots(memory: NDArray[np.uint8], address: int, count: int) -> NDArray[np.uint16]:
    return memory[address : address + count * SLOT_BYTES].view("<u2").reshape(-1, 4)
