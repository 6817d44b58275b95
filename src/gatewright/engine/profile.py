"""What each operation of a program computes and moves, and how long that should take."""

from __future__ import annotations

import math
from collections import Counter
from typing import Any

from gatewright.engine.hardware import BEAT_BYTES
from gatewright.engine.isa import Instruction
from gatewright.engine.program import Program

_CONV_CYCLES, _GROUP_CYCLES = 45, 30
"""To drain the pipeline after an instruction, and the least that a group takes."""


def _beats(each: Instruction) -> int:
    """How many beats an instruction moves on one port."""
    if "dram.address" not in each.fields:
        return 0
    return math.prod(each.fields.get(f"dram.last_{count}", 0) + 1 for count in ("beat", "run", "block"))


def operation_rows(program: Program) -> list[dict[str, Any]]:
    """`cycles` is an estimate: the longer of an operation's work and its transfers, which overlap."""
    moved, work = Counter[tuple[str, str]](), Counter[str]()
    for each in program.instructions:
        moved[each.layer, each.opcode] += _beats(each)
        if each.opcode == "conv":
            work[each.layer] += _CONV_CYCLES + _GROUP_CYCLES * (each.fields["last_group"] + 1)
    engine, rows = program.engine, []
    for operation in program.operations:
        name, stage, steps = operation.label, operation.array, program.steps[operation.label]
        weights, loads, stores = (moved[name, opcode] for opcode in ("weights", "load", "store"))
        pixels = operation.pixels.window.height * operation.pixels.window.width if operation.pixels else 0
        # The model's products that fall to DSP lanes.
        in_dsps = sum(channel % engine.lanes < engine.dsp_lanes for channel in range(len(stage.weights)))
        rows.append(
            {
                "name": name,
                "node": stage.node,
                "kind": "max" if operation.maximum else "diagonal" if stage.diagonal else "conv",
                "output": [operation.output.height, operation.output.width, operation.output.channels],
                "array_macs": stage.macs,
                "dsp_macs": stage.macs * in_dsps // len(stage.weights),
                "depthwise_macs": operation.depthwise.macs if operation.depthwise else 0,
                "array_steps": steps,
                "dram_bytes": BEAT_BYTES * (2 * weights + loads + stores),
                "cycles": max(steps + work[name], weights, loads, stores, pixels),
            }
        )
    return rows


def estimated_cycles(program: Program) -> int:
    return sum(row["cycles"] for row in operation_rows(program))
