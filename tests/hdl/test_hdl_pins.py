import pytest

from gatewright.design import Design, DramPort, Stream
from gatewright.hdl.pins import design_pins, dram_pins

pytestmark = pytest.mark.fast


def test_data_flows_with_valid_and_against_ready(tmp_path):
    streams = {"sources": [Stream(name="s", bits=9, last=True)], "sinks": [Stream(name="m", bits=1)]}
    pins = design_pins(Design(folder=tmp_path, top="top", interrupt=True, **streams))
    assert "; ".join(pin.declaration().replace(" logic", "") for pin in pins) == (
        "input rst_n; input [8:0] s_tdata; input s_tlast; input s_tvalid; output s_tready; "
        "output m_tdata; output m_tvalid; input m_tready; output irq"
    )


def test_the_register_port_is_a_subordinate(tmp_path):
    pins = design_pins(Design(folder=tmp_path, top="top", lite_address_bits=7))
    outputs = {pin.name.removeprefix("s_axil_") for pin in pins if not pin.driven}
    assert outputs == {"awready", "wready", "bresp", "bvalid", "arready", "rdata", "rresp", "rvalid"}
    assert [pin.bits for pin in pins if pin.name.endswith("addr")] == [7, 7]


def test_a_dram_port_has_only_the_channels_that_it_uses():
    reader, writer = (
        {pin.name: pin for pin in dram_pins(DramPort(name="m", bits=128, reads=reads, writes=not reads))}
        for reads in (True, False)
    )
    assert {name for name, pin in reader.items() if pin.driven} == {
        f"m_{name}" for name in ("arready", "rdata", "rresp", "rlast", "rvalid")
    }
    assert not reader.keys() & writer.keys()
    assert (writer["m_wdata"].bits, writer["m_wstrb"].bits, writer["m_awaddr"].bits) == (128, 16, 32)
