"""The search's RTL as a design, with a generated top level that gives each channel its own port."""

from pathlib import Path

from gatewright.blocks.knn.settings import Shape
from gatewright.design import Design, DramPort
from gatewright.hdl.module import CLOCKED, Module
from gatewright.hdl.pins import by_name, design_pins, dram_pins
from gatewright.hdl.registers import register_map
from gatewright.hdl.sources import write_sources

REGISTERS = register_map("knn")
PARTS = {
    "builders": "gw_knn_builder",
    "caches": "gw_knn_fetcher",
    "walkers": "gw_knn_walker",
    "lanes": "gw_knn_lane_pair",
    "feeders and result buffers": "gw_knn_engine",
    "schedulers and writers": "gw_knn_branch",
}


def write_design(folder: Path, shape: Shape) -> Design:
    design = Design(
        folder=folder,
        top="gw_knn_top",
        lite_address_bits=REGISTERS.address_bits,
        dram_ports=[DramPort(name=f"m_axi{channel}", bits=256) for channel in range(shape.channels)],
        interrupt=True,
        parts=PARTS,
    )
    top = Module.top_of(design, "gw_knn with a port of its own for each channel.")
    arrays = dram_pins(DramPort(name="m_axi", bits=256))
    top.lines += [f"logic [{array.bits - 1}:0] {array.name}[{shape.channels}];" for array in arrays]
    for channel, port in enumerate(design.dram_ports):
        for array, pin in zip(arrays, dram_pins(port), strict=True):
            element = f"{array.name}[{channel}]"
            target, source = (element, pin.name) if pin.driven else (pin.name, element)
            top.lines.append(f"assign {target} = {source};")
    others = [pin for pin in design_pins(design) if not pin.name.startswith("m_axi")]
    parameters = {"BRANCHES": shape.branches, "CHANNELS": shape.channels}
    top.instance("gw_knn", parameters, CLOCKED | by_name(others + arrays))
    return write_sources(design, [top])
