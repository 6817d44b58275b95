"""The detector's RTL as a design."""

from dataclasses import asdict
from pathlib import Path

from gatewright.blocks.detector.layout import Geometry
from gatewright.blocks.spiking.lif import POTENTIAL_BITS
from gatewright.design import Design, DramPort, Stream
from gatewright.hdl.registers import register_map
from gatewright.hdl.sources import write_sources
from gatewright.records import read_record, write_record

EVENTS, OUTPUTS = "s_axis", "m_axis"
BEAT_LANES = 4
_PARTS = ("registers", "loader", "binner", "walk", "skip", "spikes", "array")
_GEOMETRY = "geometry.json"


def write_design(geometry: Geometry, folder: Path) -> Design:
    design = Design(
        folder=folder,
        top="gw_detector",
        sources=[Stream(name=EVENTS, bits=64)],
        sinks=[Stream(name=OUTPUTS, bits=BEAT_LANES * POTENTIAL_BITS, last=True)],
        lite_address_bits=register_map("detector").address_bits,
        dram_ports=[DramPort(name="m_axi", writes=False)],
        parts={name: f"gw_detector_{name}" for name in _PARTS},
    )
    write_record(folder / _GEOMETRY, asdict(geometry))
    sizes = {name.upper(): value for name, value in asdict(geometry).items()}
    return write_sources(design, constants={"gw_detector_config_pkg": sizes})


def read_geometry(folder: Path) -> Geometry:
    return Geometry(**read_record(folder / _GEOMETRY))
