"""FINN's generated RTL as units for the stitcher, with the width converters and FIFOs between its layers."""

from __future__ import annotations

import math
import re
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from finn.util.settings import get_settings, initialize_dummy_settings
from onnx import NodeProto, helper
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.custom_op.registry import getCustomOp

from gatewright.frontend.exact import divisors
from gatewright.frontend.storage import RTL_DOMAIN
from gatewright.hdl.module import Link, Module
from gatewright.hdl.stitch import Unit, port_of
from gatewright.stock.convert import FPGA_PART, hardware_nodes, is_own
from gatewright.stock.queues import queue_depths
from gatewright.stock.rtllib import mended

_WEIGHT_STREAMER = ("axi/hdl/axilite.sv", "memstream/hdl/memstream.sv", "memstream/hdl/memstream_axi.sv")
_INPUT_PORT = re.compile(r"^\s*input\b(?:\s*\[.*\])?\s*(\w+)", re.MULTILINE)
_LEAST_DEPTH = 34
"""A shallower FIFO is a shift register, which Yosys builds from flip-flops and Vivado from LUTs."""
_CONTINUED = ("FMPadding_rtl", "ConvolutionInputGenerator_rtl")


@dataclass
class Chain:
    source: Link
    units: list[Unit] = field(default_factory=list)
    nodes: dict[str, list[NodeProto]] = field(default_factory=dict)
    """Each unit's layers."""
    files: dict[str, str] = field(default_factory=dict)


def input_link(model: ModelWrapper, input_bits: int) -> Link:
    """What the first layer takes, unless that is wider than the port may be."""
    first = getCustomOp(hardware_nodes(model)[0])
    lanes, bits = first.get_folded_input_shape()[-1], first.get_input_datatype().bitwidth()
    if lanes * bits > input_bits:
        size = math.prod(first.get_normal_input_shape())
        lanes = max(count for count in divisors(size) if count == 1 or count * bits <= input_bits)
    return Link("input", lanes, bits)


def emit_chain(
    model: ModelWrapper, name: str, source: Link, clock_mhz: float, period: int, queue_scale: int
) -> Chain:
    """One unit for each layer of the network: its padding, window, matrix unit and thresholds."""
    initialize_dummy_settings()
    nodes, chain, link = hardware_nodes(model), Chain(source), source
    depths = queue_depths(nodes, period)
    for number, group in enumerate(_groups(nodes)):
        label = f"layer{number}"
        module = Module(f"{name}_{label}", f"FINN's {', '.join(node.name for node in group)}.")
        emitter = _Emitter(model, module, chain.files, 1000 / clock_mhz, period)
        stream = Unit.begin(module, [link])[0]
        for node in group:
            stream = emitter.feed(node, stream, depths[node.name] * queue_scale)
            stream = emitter.layer(node, stream)
        chain.units.append(Unit.end(label, module, [link], stream))
        chain.nodes[label], link = group, chain.units[-1].output
    return chain


def _groups(nodes: list[NodeProto]) -> list[list[NodeProto]]:
    groups = [nodes[:1]]
    for node in nodes[1:]:
        if node.op_type == "Thresholding_rtl" or groups[-1][-1].op_type in _CONTINUED:
            groups[-1].append(node)
        else:
            groups.append([node])
    return groups


@dataclass
class _Emitter:
    model: ModelWrapper
    module: Module
    files: dict[str, str]
    clock_ns: float
    period: int

    def feed(self, consumer: NodeProto, link: Link, depth: int) -> Link:
        """FINN's width converter and FIFO, where they are needed."""
        operator = getCustomOp(consumer)
        lanes, kind = operator.get_folded_input_shape()[-1], operator.get_input_datatype().name
        size = math.prod(operator.get_normal_input_shape())

        def node(op_type: str, suffix: str, **attributes: Any) -> NodeProto:
            name = f"{consumer.name}_{suffix}"
            return helper.make_node(
                op_type, ["in"], ["out"], name, domain=RTL_DOMAIN, dataType=kind, **attributes
            )

        def converted(link: Link, lanes: int) -> Link:
            if lanes == link.lanes:
                return link
            common = math.lcm(lanes, link.lanes)
            # Where neither width divides the other, one converter pauses up to every other cycle.
            if common not in (lanes, link.lanes) and 2 * size > self.period * min(lanes, link.lanes):
                link = converted(link, common)
            widths = {"inWidth": link.width, "outWidth": lanes * link.bits}
            shapes = {"inShape": [1, common], "outShape": [1, common]}
            return self.layer(
                node("StreamingDataWidthConverter_rtl", f"dwc{lanes}", **widths, **shapes), link
            )

        if depth:
            # On the wider side: the narrower may be busy in every cycle, and could then never fill it.
            link = converted(link, max(lanes, link.lanes))
            depth = max(math.ceil(depth * lanes / link.lanes), _LEAST_DEPTH)
            shapes = {"folded_shape": [1, 1, link.lanes], "normal_shape": [1, link.lanes]}
            # FINN's own boundary. Left to choose, it would also ask for shift registers and UltraRAM.
            style = "block" if depth > 257 else "distributed"
            link = self.layer(node("StreamingFIFO_rtl", "fifo", depth=depth, ram_style=style, **shapes), link)
        return converted(link, lanes)

    def layer(self, node: NodeProto, link: Link) -> Link:
        operator = getCustomOp(node)
        self._generate(operator)
        result = Link("", operator.get_folded_output_shape()[-1], operator.get_output_datatype().bitwidth())
        padded = self._bytes(f"{node.name}_out", result)
        ports = _axi("in0_V", link) | _axi("out0_V", padded)
        ports["in0_V_TDATA"] = f"{port_of('', link).width}'({link.data})"
        if node.op_type == "MVAU_rtl":
            weights = self._bytes(f"{node.name}_weights", Link("", 1, operator.get_instream_width(1)))
            self._instance(f"{node.name}_memstream_wrapper", weights.as_port("m_axis_0"))
            ports |= _axi("in1_V", weights)
        self._instance(operator.get_nodeattr("gen_top_module"), ports)
        result = self.module.link(node.name, result.lanes, result.bits)
        self.module.connect(padded, result, f"{padded.data}[{result.width - 1}:0]")
        return result

    def _bytes(self, name: str, link: Link) -> Link:
        return self.module.link(name, port_of(name, link).lanes, 8)

    def _instance(self, module: str, ports: dict[str, str]) -> None:
        """Inputs that nothing drives, such as AXI-Lite's, are tied low, as Vivado's block design would."""
        wrapper = self.files.get(f"{module}.v") or self.files[f"{module}_wrapper.v"]
        clocks = {"ap_clk": "clk", "ap_clk2x": "clk", "ap_rst_n": "rst_n"}
        idle = {port: clocks.get(port, "'0") for port in _INPUT_PORT.findall(wrapper)}
        self.module.instance(module, {}, {"ap_clk": "clk", "ap_rst_n": "rst_n"} | idle | ports)

    def _generate(self, operator: Any) -> None:
        """Adds its files under names that do not depend on where they were made."""
        name = operator.onnx_node.name
        with tempfile.TemporaryDirectory(prefix="gatewright-") as scratch:
            operator.set_nodeattr("code_gen_dir_ipgen", scratch)
            operator.generate_hdl(self.model, FPGA_PART, self.clock_ns)
            paths = [Path(path) for path in operator.get_rtl_file_list(abspath=True)]
            if operator.onnx_node.op_type == "MVAU_rtl":
                paths += [Path(get_settings().finn_rtllib, file) for file in _WEIGHT_STREAMER]
                paths.append(Path(scratch, f"{name}_memstream_wrapper.v"))
            for path in [*paths, *sorted(Path(scratch).glob("*.dat"))]:
                text = path.read_text(encoding="utf-8") if is_own(operator.onnx_node) else mended(path)
                if path.name != "fifo_gauge.sv":  # only for FINN's own simulator
                    file = path.name.replace("memblock", f"{name}_weights")
                    self.files[file] = text.replace(f"{scratch}/memblock", f"{name}_weights")


def _axi(port: str, link: Link) -> dict[str, str]:
    return {f"{port}_TDATA": link.data, f"{port}_TVALID": link.valid, f"{port}_TREADY": link.ready}
