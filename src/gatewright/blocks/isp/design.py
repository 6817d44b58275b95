"""The ISP's RTL as a design. It is the same for every sensor."""

from pathlib import Path

from gatewright.blocks.isp.pixels import PIXEL
from gatewright.blocks.isp.registers import REGISTERS
from gatewright.blocks.isp.sensor import SAMPLE_BITS
from gatewright.design import Design, DramPort, Stream
from gatewright.hdl.sources import write_sources

RAW, IQ, POINTS = "s_axis_raw", "s_axis_iq", "m_axis"
RAW_LANES, IQ_BITS, IQ_BEAT_BITS = 8, 18, 232
PARTS = ("registers", "capture", "fetch", "gather", "demodulate", "measure", "flying", "smooth", "project")


def write_design(folder: Path) -> Design:
    design = Design(
        folder=folder,
        top="gw_isp",
        sources=[
            Stream(name=RAW, bits=RAW_LANES * SAMPLE_BITS, last=True),
            Stream(name=IQ, bits=IQ_BEAT_BITS, last=True),
        ],
        sinks=[Stream(name=POINTS, bits=8 * PIXEL.itemsize, last=True)],
        lite_address_bits=REGISTERS.address_bits,
        dram_ports=[DramPort(name=f"m_axi_w{i}", reads=False) for i in range(2)]
        + [DramPort(name=f"m_axi_r{i}", writes=False) for i in range(2)],
        parts={name: f"gw_isp_{name}" for name in PARTS},
    )
    return write_sources(design)
