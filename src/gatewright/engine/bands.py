"""Fusion and tiling: a chain of operations runs a band of rows at a time, with its inner tensors on chip."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from gatewright.engine.operations import Operation
from gatewright.frontend.network import Window


def chains(operations: list[Operation], fusion: bool) -> list[list[Operation]]:
    """After its first operation, a chain has only pointwise ones that alone read the one before."""
    readers = Counter(name for operation in operations for name in operation.inputs)
    found: list[list[Operation]] = []
    for before, operation in zip([None, *operations], operations, strict=False):
        follows = before and before.name in operation.inputs and readers[before.name] == 1
        if fusion and follows and operation.array.window.pointwise and not operation.depthwise:
            found[-1].append(operation)
        else:
            found.append([operation])
    return found


@dataclass(frozen=True)
class Band:
    """One operation's share of some rows of its chain's output."""

    inputs: range
    """The rows of its inputs that it reads."""
    rows: range
    """Those of the array's output."""
    scan: dict[str, int]


def band_of(operation: Operation, outputs: range) -> Band:
    window = operation.array.window
    if operation.depthwise:
        rows, scan = scan_for(operation.depthwise.window, outputs)
    else:
        rows, scan = outputs, {"scan.last_row": len(outputs) - 1, "scan.last_column": window.out_width - 1}
    first = rows.start * window.stride[0] - window.pads[0]
    end = first + (len(rows) - 1) * window.stride[0] + (window.kernel[0] - 1) * window.dilation[0] + 1
    return Band(range(max(first, 0), min(end, window.height)) if rows else range(0), rows, scan)


def scan_for(window: Window, outputs: range) -> tuple[range, dict[str, int]]:
    """The new rows that a 3x3 window needs for `outputs`, after all earlier ones, and their scan."""
    stride, (top, left, _, right) = window.stride[0], window.pads

    def bottom(output: int) -> int:
        return output * stride - top + 2

    start = bottom(outputs.start - 1) + 1 if outputs.start else 0
    end = bottom(outputs.stop - 1) + 1
    fields = {
        "last_row": end - start - 1,
        "last_column": window.width - 1 + (left or right),
        "ghost_row": int(end > window.height),
        "ghost_column": left or right,
        "first_row": bottom(outputs.start) - start,
        "first_column": 2 - left,
        "stride_two": stride - 1,
        "above": min(start, 2),
        "pad": window.pad_value,
    }
    return range(start, min(end, window.height)), {f"scan.{name}": value for name, value in fields.items()}
