"""A build's network.onnx under FINN's own tools."""

import numpy as np
import pytest
from builds import run_stages
from finn.analysis.fpgadataflow.dataflow_performance import dataflow_performance
from finn.analysis.fpgadataflow.exp_cycles_per_layer import exp_cycles_per_layer
from finn.core.onnx_exec import execute_onnx
from finn.transformation.fpgadataflow.annotate_cycles import AnnotateCycles
from models import Model
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.custom_op.registry import getCustomOp
from qonnx.transformation.infer_datatypes import InferDataTypes

from gatewright.dataflow.finn_ops import SpecialiseLayers
from gatewright.dataflow.kernels.base import Folding
from gatewright.design import Design
from gatewright.eda.elaborate import elaborate
from gatewright.frontend.storage import LAYERS
from gatewright.records import read_record
from gatewright.runtime.host import Host
from gatewright.settings import Settings


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A folder with every kind of layer, the sample inputs, and the original model's best classes."""
    folder, model = tmp_path_factory.mktemp("ops"), Model((2, 4, 4))
    x = model.quant("x", 4, 0.25)
    branches = [model.quant(model.conv(x, 2, [k, k], pads=[k // 2] * 4), 4, 0.25) for k in (1, 3)]
    x = model.node("MaxPool", model.node("Concat", *branches, axis=1), kernel_shape=[2, 2], strides=[2, 2])
    x = model.quant(model.node("Mul", model.quant(model.node("Abs", x), 4, 0.25), x), 4, 0.25)
    x = model.quant(model.node("Resize", x, "", [1.0, 1.0, 1.0, 2.0], mode="linear"), 4, 1 / 16)
    x = model.node("Resize", x, "", [1.0, 1.0, 2.0, 1.0], mode="nearest")
    scores = model.dense(model.relu(model.conv(x, 2, [3, 3])), 5)
    settings = Settings(top_k=1, frames_per_second=1e6)
    run_stages("lower fold", folder, *model.save(scores, folder), settings)
    return folder, model.samples, model.values[scores].argmax(-1).ravel()


def specialised(folder):
    layers = read_record(folder / "folding.json")["layers"]
    foldings = {layer["name"]: Folding(**layer["folding"]) for layer in layers}
    return ModelWrapper(str(folder / "network" / "network.onnx")).transform(
        SpecialiseLayers(foldings)
    ), layers


def test_finn_executes_every_kind_of_layer(built):
    folder, samples, best = built
    model = ModelWrapper(str(folder / "network" / "network.onnx"))
    assert {node.op_type for node in model.graph.node} == set(LAYERS)
    for graph in (model, specialised(folder)[0].transform(InferDataTypes())):
        frames = Host(folder / "network" / "host").encode(samples)
        found = [execute_onnx(graph, {"input": frame[None]})[graph.graph.output[0].name] for frame in frames]
        assert np.array_equal(np.ravel(found), best)


def test_finn_counts_the_builds_cycles(built):
    model, layers = specialised(built[0])
    cycles = {layer["name"]: layer["cycles"] for layer in layers if layer["kind"] != "port"}
    assert exp_cycles_per_layer(model) == cycles
    assert model.transform(AnnotateCycles()).analysis(dataflow_performance)["max_cycles"] == max(
        cycles.values()
    )


def test_generated_rtl_is_whole_and_has_finns_ports(built, tmp_path):
    model, _ = specialised(built[0])
    for node in model.graph.node:
        operator, folder = getCustomOp(node), tmp_path / node.name
        folder.mkdir()
        operator.set_nodeattr("code_gen_dir_ipgen", str(folder))
        operator.code_generation_ipgen(model, "xc7z020clg400-1", 10)
        design = Design(folder=folder, top=node.name, files=operator.get_rtl_file_list())
        rtlil, ports = elaborate(design, node.name, {}), operator.get_verilog_top_module_intf_names()
        for port, width in ports["s_axis"] + ports["m_axis"]:
            assert any(
                f"width {width} " in line and line.endswith(f"{port}_TDATA") for line in rtlil.split("\n")
            )
