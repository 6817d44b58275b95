"""FIFO depths for a chain of FINN's layers. FINN's own sizing needs Vivado's simulator."""

from __future__ import annotations

import math
from typing import Any

from onnx import NodeProto
from qonnx.custom_op.registry import getCustomOp

_SLACK = 8
"""Beats, for the pipelines' own latency."""


def queue_depths(nodes: list[NodeProto], period: int) -> dict[str, int]:
    """The beats to hold before each node, so that no node's pauses stop its neighbours."""
    depths, silence = {}, 0
    for node in nodes:
        operator = getCustomOp(node)
        shape = operator.get_folded_input_shape()
        beats = math.prod(shape[:-1])
        # Enough to keep it busy while the node before it gives nothing.
        depth, silence = math.ceil(silence * beats / period), 0
        if node.op_type == "FMPadding_rtl":
            top, _, bottom, _ = operator.get_nodeattr("Padding")
            depth += (top + bottom) * beats // operator.get_nodeattr("ImgDim")[0]
        elif node.op_type == "ConvolutionInputGenerator_rtl":
            silence = _beats_between_frames(operator, beats)
            depth += silence
        elif node.op_type == "MVAU_rtl":
            depth += shape[-2]  # it takes in a whole vector during its last pass over the one before
        depths[node.name] = 0 if node.op_type == "Thresholding_rtl" else depth + _SLACK
    return depths


def _beats_between_frames(window: Any, beats: int) -> int:
    """What a window generator reads, a beat each cycle, between two frames' windows."""
    (height, width), kernel, stride, dilation = map(
        window.get_nodeattr, ("IFMDim", "ConvKernelDim", "Stride", "Dilation")
    )
    rows, columns = ((k - 1) * d + s - 1 for k, s, d in zip(kernel, stride, dilation, strict=True))
    return (rows * width + columns + 1) * beats // (height * width)
