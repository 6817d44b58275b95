"""The interface sheet and licence notices that go into a stock FINN design's folder."""

from __future__ import annotations

from qonnx.core.modelwrapper import ModelWrapper

from gatewright.backend import Build
from gatewright.design import Design
from gatewright.files import write_text
from gatewright.hdl.stitch import SINK, SOURCE, port_of
from gatewright.runtime.shipping import host_notes, write_papers
from gatewright.stock import rtllib
from gatewright.stock.convert import hardware_nodes
from gatewright.stock.units import Chain


def write_sheets(design: Design, chain: Chain, layers: ModelWrapper, build: Build) -> None:
    nodes = hardware_nodes(layers)
    ends = ((SOURCE, chain.source, nodes[0].input[0]), (SINK, chain.units[-1].output, nodes[-1].output[0]))
    streams = "\n".join(
        f"| `{port}` | {port_of(port, link).width} | {link.lanes} "
        f"| {layers.get_tensor_datatype(tensor).name} | {layers.get_tensor_shape(tensor)} | `{tensor}` |"
        for port, link, tensor in ends
    )
    sheet = f"""# {design.top}

Stock FINN's RTL kernels, folded for {build.settings.part.name}. The top module is `{design.top}`.
`files.f` lists the sources in compilation order. The `.dat` memory images are read from the tool's
working folder.

`clk` is the only clock and `rst_n` a synchronous, active-low reset. Send nothing in the first 100 ns
after configuration, while the DSPs recover. `{SOURCE}` and `{SINK}` are AXI4-Stream.
`{SOURCE}_tlast` is ignored, and `{SINK}_tlast` marks each frame's last beat.

| stream | `tdata` bits | elements in a beat | type | a frame, last axis fastest | tensor of finn.onnx |
| --- | --- | --- | --- | --- | --- |
{streams}

The first element lies in the lowest bits, and signed ones are in two's complement. `finn.onnx` is FINN's
graph of hardware layers. Its input is the integers of the model's input quantiser. The host runs that
quantiser, and the nodes of `finn.onnx` before and after the two tensors above.

{" ".join(host_notes(build.network))}
"""
    amended = ", ".join(sorted(rtllib.MENDS.keys() & chain.files.keys()))
    write_papers(
        design.folder,
        sheet,
        "The other RTL is finn-rtllib or was generated from its templates. It is under the licence in",
        "LICENSE.finn-rtllib, or the one that its header names.",
        f"Gatewright has amended these of its files: {amended}.",
    )
    write_text(design.folder / "LICENSE.finn-rtllib", rtllib.licence())
    layers.save(str(design.folder / "finn.onnx"))
