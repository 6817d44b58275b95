import shutil
from pathlib import Path

import numpy as np
import pytest

from gatewright.design import Design, Stream
from gatewright.eda import synthesise as driver
from gatewright.eda.beats import Beats, pack, unpack
from gatewright.eda.elaborate import elaborate
from gatewright.eda.netlist import netlist_design
from gatewright.eda.route import route
from gatewright.eda.simulate import build_simulator
from gatewright.eda.synthesise import synthesise
from gatewright.errors import GatewrightError
from gatewright.targets.devices import Resources, load_device
from gatewright.targets.family import load_family

XC7 = load_device("xc7z020")
TABLE = np.random.default_rng(0).integers(0, 1 << 18, 1024)


@pytest.fixture
def design(tmp_path):
    folder = tmp_path / "my design"
    folder.mkdir()
    shutil.copy(Path(__file__).parent / "rtl/gw_parts.sv", folder / "the parts.sv")
    np.savetxt(folder / "table.hex", TABLE, "%05x")
    return Design(
        folder=folder,
        top="gw_parts",
        files=["the parts.sv"],
        sources=[Stream(name="s_axis", bits=18)],
        sinks=[Stream(name="m_axis", bits=26)],
        parts={"chain": "gw_chain", "table": "gw_table", "product": "gw_product"},
    )


def test_parts_are_counted_and_timed_across_their_borders(design, tmp_path):
    result = synthesise(design, XC7, tmp_path / "work dir")
    assert result.parts["chain"] == Resources(lut=6 * 8, ff=6 * 8)
    assert result.parts["table"] == Resources(bram36=0.5)
    assert result.parts["product"] == Resources(dsp=1)
    assert result.parts["top"].ff == 26 + 4 + 1
    assert result.total == sum(result.parts.values(), Resources())
    assert result.logic_ns == pytest.approx(2.454 + 2.970)  # block RAM's read, then the multiplier
    assert result.critical_path.startswith("lookup.") and " to multiply" in result.critical_path


def test_only_changed_parts_are_synthesised_again(design, tmp_path, monkeypatch):
    synthesise(design, XC7, tmp_path, timing=False)
    source = design.folder / design.files[0]
    source.write_text("// A new comment moves every line.\n" + source.read_text())
    monkeypatch.setattr(driver, "run_yosys", lambda commands, task, folder: pytest.fail(task))
    synthesise(design, XC7, tmp_path, timing=False)
    before = elaborate(design, "gw_table", {})
    np.savetxt(design.folder / "table.hex", TABLE[::-1], "%05x")
    assert elaborate(design, "gw_table", {}) != before


def test_a_kept_module_is_synthesised_once_for_each_set_of_parameters(design):
    assert elaborate(design, "gw_chain", {}).count("attribute \\keep_hierarchy") == 2


@pytest.mark.parametrize(("device", "bram36"), [("ecp5-85f", 0.5), ("5CSEMA5", 0.5)])
def test_other_families(design, tmp_path, device, bram36):
    result = synthesise(design.model_copy(update={"parts": {}}), load_device(device), tmp_path)
    assert (result.total.dsp, result.total.bram36) == (1, bram36)
    assert result.total.lut >= 48 and result.total.ff >= 48 + 31 and result.logic_ns > 3


def test_the_netlist_computes_what_the_rtl_does(design, tmp_path):
    netlist = netlist_design(design, XC7, tmp_path / "net list")
    assert all(cell in (netlist.folder / "netlist.v").read_text() for cell in ("DSP48E1", "CARRY4", "LUT2"))
    values = np.random.default_rng(1).integers(0, 1 << 18, (200, 1))
    stages, word, expected = [0] * 6, 0, []
    for value in values[:, 0]:
        expected.append(word * stages[-1])
        low, word = value & 255, TABLE[value >> 8]
        stages = [(a + low) & 255 if i % 2 else a ^ low for i, a in enumerate([low, *stages[:-1]])]
    simulator = build_simulator(netlist, tmp_path / "bench", optimise=False)
    run = simulator.run({"s_axis": Beats(pack(values, 18))}, {"m_axis": 192}, stall_seed=1)
    assert unpack(run.streams["m_axis"].data, 1, 26)[:, 0].tolist() == expected[8:]


@pytest.mark.parametrize(
    "logic",
    [
        # A register before a multiplier that has another reader
        "logic signed [11:0] r; always_ff @(posedge clk) r <= a - b; assign m_tdata = {24'(r * c), r};",
        # A register that is wider than the sum of products that it holds
        """logic signed [23:0] p, q, r; logic signed [35:0] sum; assign m_tdata = sum;
        always_ff @(posedge clk) begin p <= a * b; q <= b * c; r <= a * c; end
        always_ff @(posedge clk) sum <= 36'(p) + 36'(q) + 36'(r);""",
    ],
)
def test_packing_into_dsps_keeps_the_function(tmp_path, logic):
    (tmp_path / "t.sv").write_text(f"""module t(input clk, rst_n, input [35:0] s_tdata, input s_tvalid,
        output s_tready, output [35:0] m_tdata, output m_tvalid, input m_tready);
      logic signed [11:0] a, b, c;
      assign {{a, b, c, s_tready, m_tvalid}} = {{s_tdata, m_tready, s_tvalid}};
      {logic}
    endmodule""")
    streams = {"sources": [Stream(name="s", bits=36)], "sinks": [Stream(name="m", bits=36)]}
    rtl = Design(folder=tmp_path, top="t", files=["t.sv"], **streams)
    beats = Beats(pack(np.random.default_rng(0).integers(0, 1 << 12, (50, 3)), 12))
    expected, actual = (
        build_simulator(design, tmp_path).run({"s": beats}, {"m": 50}).streams["m"].data[2:]
        for design in (rtl, netlist_design(rtl, XC7, tmp_path / "netlist"))
    )
    assert np.array_equal(actual, expected)


def test_rtl_may_instantiate_primitives(tmp_path):
    (tmp_path / "a.sv").write_text("""module a(input clk, rst_n, input [17:0] x, output [47:0] p, output q);
      DSP48E1 #(.AREG(0), .ACASCREG(0), .ADREG(0), .MREG(0), .USE_MULT("MULTIPLY")) dsp (
          .CLK(clk), .A(30'(q)), .B(x), .P(p));
      SRL16E delay (.CLK(clk), .CE(1'b1), .D(x[0]), .A0(x[1]), .A1(x[2]), .A2(x[3]), .A3(x[4]), .Q(q));
    endmodule""")
    result = synthesise(Design(folder=tmp_path, top="a", files=["a.sv"]), XC7, tmp_path)
    assert result.total == Resources(lut=1, dsp=1)
    assert result.logic_ns == pytest.approx(1.472 + 2.739)  # the SRL, then A's set-up through the multiplier


def test_lut_ram_counts_by_its_luts_and_unknown_cells_are_refused():
    assert load_family("xc7").recipe.count({"RAM64M": 2, "INV": 1, "SRLC32E": 1, "CARRY4": 9}) == Resources(
        lut=10
    )
    assert load_family("cyclonev").recipe.count({"MISTRAL_MUL18X18": 174}).dsp == 87
    with pytest.raises(GatewrightError, match="unknown: IBUF"):
        load_family("xc7").recipe.count({"IBUF": 1})


def test_errors_name_the_file_and_line(design, tmp_path):
    (design.folder / design.files[0]).write_text("module gw_parts;\n  assign a = ;\nendmodule\n")
    with pytest.raises(GatewrightError, match=r"parts\.sv:2"):
        synthesise(design.model_copy(update={"parts": {}}), XC7, tmp_path)


def test_routing_gives_a_clock(design, tmp_path):
    small = load_device({"family": "ecp5", "lut": 24288, "ff": 24288, "dsp": 28, "bram36": 28})
    result = route(design.model_copy(update={"parts": {}}), small, tmp_path / "work dir")
    assert 30 < result.clock_mhz < 150 and result.cells["MULT18X18D"] == 1 and result.on_pins
    with pytest.raises(GatewrightError, match="Only ECP5"):
        route(design, XC7, tmp_path)
