"""The integer network's layers as FINN custom operators.

QONNX finds `MatVec`, `MaxPool` and the others here by the domain of their nodes, so FINN's ModelWrapper and
executor take a build's network.onnx as it is. FINN's analyses and code generation look only at its own RTL
domain; `SpecialiseLayers` moves the nodes there, as `MatVec_rtl` and so on.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from finn.custom_op.fpgadataflow.rtlbackend import RTLBackend
from onnx import GraphProto, NodeProto
from qonnx.core.datatype import BaseDataType, DataType
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.custom_op.registry import add_op_to_domain, getCustomOp
from qonnx.transformation.base import Transformation

from gatewright.dataflow.assemble import emit_unit
from gatewright.dataflow.kernels.base import Folding, Kernel
from gatewright.dataflow.pipeline import kernel_for
from gatewright.dataflow.plan import Feed, Stage
from gatewright.dataflow.tables import AddressMap
from gatewright.frontend.network import Layer, Network, Tensor
from gatewright.frontend.storage import DOMAIN, LAYERS, RTL_DOMAIN, from_node, stored_inputs
from gatewright.hdl.module import Link
from gatewright.hdl.sources import library_files
from gatewright.hdl.stitch import Unit
from gatewright.settings import DEFAULT_CLOCK_MHZ
from gatewright.targets.devices import Resources, load_device
from gatewright.targets.fabric import fabric_for

_FILE_LIST = "files.f"
# The kernels are inferred, so one family's fabric serves for any Xilinx part that FINN names.
_XILINX = "xc7z020"


class LayerOp(RTLBackend):
    """Any layer. A signed FINN type is the layer's unsigned code less half its range."""

    def get_nodeattr_types(self) -> dict[str, Any]:
        folding = {
            f"folding.{name}": ("i" if isinstance(default, int) else "s", False, default)
            for name, default in Folding._field_defaults.items()
        }
        ends = {
            "inputDataTypes": ("strings", False, []),
            "inputSizes": ("ints", False, []),
            "inputHighs": ("s", False, "[]"),
            "outputDataType": ("s", False, ""),
            "outputShape": ("ints", False, []),
        }
        return super().get_nodeattr_types() | folding | ends

    def layer(self) -> tuple[Layer, Tensor]:
        node = NodeProto()
        node.CopyFrom(self.onnx_node)
        node.op_type = node.op_type.removesuffix("_rtl")
        return from_node(node)

    @property
    def folding(self) -> Folding:
        return Folding(*(self.get_nodeattr(f"folding.{name}") for name in Folding._fields))

    @folding.setter
    def folding(self, folding: Folding) -> None:
        for name, value in folding._asdict().items():
            self.set_nodeattr(f"folding.{name}", value if isinstance(value, str) else int(value))

    def set_sources(self, sources: list[Tensor], types: list[BaseDataType]) -> None:
        self.set_nodeattr("inputDataTypes", [kind.name for kind in types])
        self.set_nodeattr("inputSizes", [int(source.size) for source in sources])
        self.set_nodeattr("inputHighs", json.dumps([source.high.tolist() for source in sources]))

    def kernel(self, clock_mhz: float = DEFAULT_CLOCK_MHZ) -> Kernel:
        layer, output = self.layer()
        sizes, highs = self.get_nodeattr("inputSizes"), json.loads(self.get_nodeattr("inputHighs"))
        tensors = {
            name: Tensor(sizes[port], self.get_input_datatype(port).bitwidth(), np.array(highs[port]))
            for port, name in enumerate(layer.inputs)
        }
        network = Network(tensors | {layer.name: output}, [layer])
        return kernel_for(layer, network, fabric_for(load_device(_XILINX), clock_mhz))

    def specialise(self, folding: Folding) -> None:
        """Make this a node of FINN's RTL domain."""
        self.folding = folding
        self.onnx_node.domain, self.onnx_node.op_type = RTL_DOMAIN, f"{self.onnx_node.op_type}_rtl"

    def specialise_within(self, cycles: float) -> None:
        """With the smallest folding that takes at most `cycles`, or else the fastest."""
        kernel = self.kernel()
        self.specialise(
            min(
                kernel.shapes(), key=lambda shape: (max(kernel.cycles(shape), cycles), kernel.cost(shape).lut)
            )
        )

    def execute_node(self, context: dict[str, Any], graph: GraphProto) -> None:
        layer, _ = self.layer()
        lows = [DataType[name].min() for name in self.get_nodeattr("inputDataTypes")] or [0] * len(
            layer.inputs
        )
        codes = [
            (context[name] - low).astype(np.int64).reshape(1, -1)
            for name, low in zip(layer.inputs, lows, strict=True)
        ]
        values = layer.compute(*codes) + self.get_output_datatype().min()
        context[layer.name] = values.reshape(self.get_normal_output_shape()).astype(context[layer.name].dtype)

    def make_shape_compatible_op(self, model: ModelWrapper) -> NodeProto:
        return self.make_const_shape_op(self.get_normal_output_shape())

    def infer_node_datatype(self, model: ModelWrapper) -> None:
        model.set_tensor_datatype(self.onnx_node.output[0], self.get_output_datatype())

    def get_input_datatype(self, ind: int = 0) -> BaseDataType:
        return DataType[self.get_nodeattr("inputDataTypes")[ind]]

    def get_output_datatype(self, ind: int = 0) -> BaseDataType:
        return DataType[self.get_nodeattr("outputDataType") or f"UINT{self.layer()[1].bits}"]

    def get_normal_input_shape(self, ind: int = 0) -> list[int]:
        return [1, self.get_nodeattr("inputSizes")[ind]]

    def get_normal_output_shape(self, ind: int = 0) -> list[int]:
        return self.get_nodeattr("outputShape") or [1, self.layer()[1].size]

    def get_folded_input_shape(self, ind: int = 0) -> list[int]:
        lanes = self.kernel().lanes(self.folding)[0][ind]
        return [1, self.get_nodeattr("inputSizes")[ind] // lanes, lanes]

    def get_folded_output_shape(self, ind: int = 0) -> list[int]:
        kernel = self.kernel()
        lanes = kernel.lanes(self.folding)[1]
        return [1, kernel.output.size // lanes, lanes]

    def get_instream_width(self, ind: int = 0) -> int:
        return self.get_folded_input_shape(ind)[-1] * self.get_input_datatype(ind).bitwidth()

    def get_outstream_width(self, ind: int = 0) -> int:
        return self.get_folded_output_shape()[-1] * self.get_output_datatype().bitwidth()

    def get_exp_cycles(self) -> int:
        return self.kernel().cycles(self.folding)

    def _predicted(self) -> Resources:
        return self.kernel().cost(self.folding).rounded()

    def lut_estimation(self, fpgapart: str) -> int:
        return self._predicted().lut

    def dsp_estimation(self, fpgapart: str) -> int:
        return self._predicted().dsp

    def bram_estimation(self, fpgapart: str) -> int:
        return round(2 * self._predicted().bram36)

    def generate_hdl(self, model: ModelWrapper, fpgapart: str, clk: float) -> None:
        kernel, name = self.kernel(1000 / clk), self.get_verilog_top_module_name()
        sources = [
            Link(f"in{port}_V", lanes, source.bits)
            for port, (source, lanes) in enumerate(
                zip(kernel.sources, kernel.lanes(self.folding)[0], strict=True)
            )
        ]
        stage = Stage(kernel, self.folding, [Feed(link.lanes, link.lanes) for link in sources])
        unit = emit_unit(stage, f"{name}_core", sources, AddressMap())
        files = library_files({"gw_dataflow_pkg", *unit.module.uses})
        files |= {f"{helper}.sv": text for helper, text in unit.module.helpers.items()}
        files |= {f"{name}_core.sv": unit.module.text(), f"{name}.v": self._wrapper(name, unit, sources)}
        folder = Path(self.get_nodeattr("code_gen_dir_ipgen"))
        for file, text in (files | {_FILE_LIST: "\n".join(files)}).items():
            (folder / file).write_text(text, encoding="utf-8")
        self.set_nodeattr("gen_top_module", name)
        for attribute in ("ipgen_path", "ip_path"):
            self.set_nodeattr(attribute, str(folder))

    def _wrapper(self, name: str, unit: Unit, sources: list[Link]) -> str:
        """The unit under FINN's port names, with whole bytes of two's complement."""
        result = Link("out0_V", unit.output.lanes, unit.output.bits)

        def recoded(data: str, link: Link, kind: BaseDataType) -> str:
            signs = f"{{{link.lanes}{{{link.bits}'d{-kind.min()}}}}}"
            return f"{data}[{link.width - 1}:0] ^ {signs}"

        ports, wired = ["input ap_clk", "input ap_rst_n"], [".clk(ap_clk)", ".rst_n(ap_rst_n)"]
        for port, link in enumerate([*sources, result]):
            along, against, own = (
                ("output", "input", "m") if link is result else ("input", "output", f"s{port}")
            )
            data, valid, ready = (f"{link.name}_{signal}" for signal in ("TDATA", "TVALID", "TREADY"))
            ports += [
                f"{along} [{-(-link.width // 8) * 8 - 1}:0] {data}",
                f"{along} {valid}",
                f"{against} {ready}",
            ]
            codes = "codes" if link is result else recoded(data, link, self.get_input_datatype(port))
            wired += [f".{own}_tdata({codes})", f".{own}_tvalid({valid})", f".{own}_tready({ready})"]
        return (
            f"module {name} ({', '.join(ports)});\n"
            f"  wire [{result.width - 1}:0] codes;\n"
            f"  {unit.module.name} core ({', '.join(wired)});\n"
            f"  assign out0_V_TDATA = {recoded('codes', result, self.get_output_datatype())};\n"
            "endmodule\n"
        )

    def get_rtl_file_list(self, abspath: bool = False) -> list[str]:
        folder = Path(self.get_nodeattr("code_gen_dir_ipgen"))
        return [str(folder / file) if abspath else file for file in (folder / _FILE_LIST).read_text().split()]

    def code_generation_ipi(self) -> list[str]:
        top = self.get_nodeattr("gen_top_module")
        cell = f"create_bd_cell -type module -reference {top} {self.onnx_node.name}"
        return [*(f"add_files -norecurse {{{file}}}" for file in self.get_rtl_file_list(abspath=True)), cell]


custom_op = {name: type(name, (LayerOp,), {}) for name in LAYERS}
"""Where QONNX's registry looks for a domain's operators."""
for _name in LAYERS:
    add_op_to_domain(RTL_DOMAIN, type(f"{_name}_rtl", (LayerOp,), {}))


class SpecialiseLayers(Transformation):
    """Makes the layers FINN RTL nodes, with `foldings` by node name as a build's folding.json has them."""

    def __init__(self, foldings: Mapping[str, Folding] | None = None) -> None:
        super().__init__()
        self.foldings = foldings or {}

    def apply(self, model: ModelWrapper) -> tuple[ModelWrapper, bool]:
        tensors = stored_inputs(model.model)
        for node in model.graph.node:
            if node.domain != DOMAIN:
                continue
            operator = getCustomOp(node)
            tensors[node.output[0]] = operator.layer()[1]
            if not operator.get_nodeattr("inputSizes"):
                sources = [tensors[name] for name in node.input]
                operator.set_sources(sources, [DataType[f"UINT{source.bits}"] for source in sources])
            operator.specialise(self.foldings.get(node.name) or next(iter(operator.kernel().shapes())))
        return model, False
