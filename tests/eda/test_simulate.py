import shutil
from pathlib import Path

import numpy as np
import pytest

from gatewright.design import Design, DramPort, Stream
from gatewright.eda import verilate
from gatewright.eda.beats import Beats, pack, unpack
from gatewright.eda.simulate import Deadlock, Dram, Poll, Read, WaitInterrupt, Write, build_simulator
from gatewright.errors import GatewrightError

OFFSET, FAULT, SOURCE, TARGET, WORDS, BURSTS = range(0, 24, 4)
MEMORY = np.random.default_rng(0).integers(0, 256, 1 << 17, dtype=np.uint8)
HALF = len(MEMORY) // 2
VALUES = np.random.default_rng(1).integers(0, 1 << 37, (300, 2))


@pytest.fixture(scope="module")
def simulator(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a folder")
    shutil.copy(Path(__file__).parent / "rtl/gw_specimen.sv", folder)
    (folder / "specimen.hex").write_text("5a\n")
    design = Design(
        folder=folder,
        top="gw_specimen",
        files=["gw_specimen.sv"],
        sources=[Stream(name="s_axis", bits=76, last=True)],
        probes=[Stream(name="middle", bits=76, last=True)],
        sinks=[Stream(name="m_axis", bits=76, last=True)],
        lite_address_bits=8,
        dram_ports=[DramPort(name="rd", bits=128, writes=False), DramPort(name="wr", bits=128, reads=False)],
        interrupt=True,
    )
    return build_simulator(design, folder / "work dir", trace=True, optimise=False)


def stream(simulator, fault=0, **options):
    beats = Beats(pack(VALUES, 38), np.arange(len(VALUES)) % 7 == 6)
    lite = [Write(OFFSET, 5), Write(FAULT, fault)]
    return simulator.run({"s_axis": beats}, {"m_axis": len(VALUES)}, lite=lite, dram=Dram(MEMORY), **options)


def copy(simulator, words, bursts, source=0, rate=None, **options):
    lite = [Write(SOURCE, source), Write(TARGET, HALF), Write(WORDS, words), Write(BURSTS, bursts)]
    return simulator.run(lite=[*lite, WaitInterrupt(), Read(8)], dram=Dram(MEMORY, rate), **options)


@pytest.mark.parametrize("seed", [None, 0, 1])
def test_streams_carry_every_beat(simulator, seed):
    run = stream(simulator, stall_seed=seed, record=["middle"], lite_after=[Read(OFFSET), Read(16)])
    output = run.streams["m_axis"]
    assert np.array_equal(unpack(output.data, 2, 38), VALUES + np.array([5, 0]))
    assert np.array_equal(unpack(run.streams["middle"].data, 2, 38), VALUES)
    assert np.array_equal(np.flatnonzero(output.last), np.arange(6, 300, 7))
    assert run.reads == [5, 0x5A]
    gaps = np.diff(output.cycle)
    if seed is None:
        assert output.cycle[0] - run.first_cycle["s_axis"] == 2 and (gaps == 1).all()
    else:
        assert gaps.max() > 30 and (gaps == 2).any() and (gaps == 1).any()
        assert np.array_equal(stream(simulator, stall_seed=seed).streams["m_axis"].cycle, output.cycle)


def test_deadlock_names_the_blocked_stream(simulator):
    with pytest.raises(Deadlock, match=r"middle is blocked.*m_axis is starved after 0 of 300"):
        stream(simulator, fault=1)
    with pytest.raises(Deadlock, match=r"Poll\(address=12"):
        simulator.run(lite=[Poll(12, 1, 1)], dram=Dram(MEMORY), idle_limit=50)


def test_stalls_are_no_deadlock(simulator):
    assert stream(simulator, stall_seed=3, idle_limit=20).beats["m_axis"] == len(VALUES)


@pytest.mark.parametrize(
    ("fault", "message"), [(2, "m_axis_tvalid fell"), (3, "more than the 300"), (4, "the specimen objects")]
)
def test_faults_are_named(simulator, fault, message):
    with pytest.raises(GatewrightError, match=message):
        stream(simulator, fault, stall_seed=1 if fault == 2 else None)


def test_registers_without_reset_start_at_random(simulator):
    runs = [simulator.run(lite=[Read(4)], dram=Dram(MEMORY), stall_seed=seed) for seed in (1, 2)]
    assert runs[0].reads != runs[1].reads


@pytest.mark.parametrize("seed", [None, 5])
def test_dram_copies_the_strobed_bytes(simulator, seed):
    run = copy(simulator, 16, 100, stall_seed=seed)
    expected = MEMORY.copy().reshape(-1, 16)
    expected[HALF // 16 :][:1600, :15] = expected[:1600, :15]
    assert np.array_equal(run.memory, expected.ravel())
    assert run.traffic["rd"].read_bytes == run.traffic["wr"].written_bytes == 25600
    assert (run.traffic["rd"].bursts, run.traffic["rd"].seeks, run.reads) == (100, 0, [0])


def test_dram_timing(simulator):
    def cycles_per_burst(words, **options):
        return (
            copy(simulator, words, 120, **options).cycles - copy(simulator, words, 40, **options).cycles
        ) / 80

    assert cycles_per_burst(16) == 16
    assert cycles_per_burst(16, source=1) == 16 + 16
    assert cycles_per_burst(16, rate=8) == pytest.approx(2 * 16 * 16 / 8, rel=0.01)
    assert 30 / 8 < cycles_per_burst(1) < 34 / 8  # eight bursts hide no more of the latency


def test_dram_refuses_bad_bursts(simulator):
    assert copy(simulator, 4, 1, source=len(MEMORY)).reads == [1]
    with pytest.raises(GatewrightError, match="4 KiB"):
        copy(simulator, 4, 1, source=4096 - 16)


def test_waveforms(simulator, tmp_path):
    stream(simulator, trace=tmp_path / "my waves.vcd")
    assert "middle_tvalid" in (tmp_path / "my waves.vcd").read_text()


def test_bad_input_is_named(simulator, tmp_path):
    with pytest.raises(GatewrightError, match="no source 'x'; it has s_axis"):
        simulator.run({"x": Beats(pack(VALUES, 38))})
    with pytest.raises(GatewrightError, match=r"takes uint8 \[beats, 10\]"):
        simulator.run({"s_axis": Beats(pack(VALUES, 64))}, dram=Dram(MEMORY))
    (tmp_path / "bad.sv").write_text('module bad(input clk, rst_n); if (1) $error("bad WIDTH"); endmodule')
    with pytest.raises(GatewrightError, match=r"bad\.sv:1.*bad WIDTH"):
        build_simulator(Design(folder=tmp_path, top="bad", files=["bad.sv"]), tmp_path)


@pytest.mark.parametrize("bits", [1, 3, 8, 12, 16, 21, 38, 63, 64])
@pytest.mark.parametrize("lanes", [1, 5, 70])
def test_packing_agrees_with_python_integers(bits, lanes):
    values = np.random.default_rng(bits).integers(-(1 << bits - 1), 1 << bits - 1, (9, lanes))
    data = pack(values, bits)
    words = [sum(int(v) % (1 << bits) << lane * bits for lane, v in enumerate(row)) for row in values]
    assert [int.from_bytes(row.tobytes(), "little") for row in data] == words
    assert np.array_equal(unpack(data, lanes, bits, signed=True), values)
    assert bits > 62 or np.array_equal(unpack(data, lanes, bits), values % (1 << bits))


def test_packing_refuses_values_that_do_not_fit():
    with pytest.raises(GatewrightError, match="do not fit in 4 bits"):
        pack([[16]], 4)


def test_a_simulator_is_reused_until_anything_that_made_it_changes(tmp_path, monkeypatch):
    (tmp_path / "rtl").mkdir()
    (tmp_path / "rtl/top.sv").write_text(
        """module top (input clk, rst_n, m_tready, output logic m_tvalid, output [7:0] m_tdata);
        `include "../a value.inc"
        always_ff @(posedge clk) m_tvalid <= !rst_n || (m_tvalid && !m_tready);
        endmodule"""
    )
    design = Design(folder=tmp_path / "rtl", top="top", files=["top.sv"], sinks=[Stream(name="m", bits=8)])

    def built(value):
        (tmp_path / "a value.inc").write_text(f"assign m_tdata = {value};")
        simulator = build_simulator(design, tmp_path / "work", cycles=300, jobs=1)
        assert simulator.run(expect={"m": 1}).streams["m"].data.tolist() == [[value]]
        return simulator.program, simulator.program.stat().st_mtime_ns

    first = built(1)
    assert built(2) != first and built(1) == first
    monkeypatch.setattr(verilate, "_toolchain", lambda: "another compiler")
    monkeypatch.setattr(verilate, "_runtime", lambda trace: [])
    monkeypatch.setattr(verilate, "_compile", lambda unit, trace: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        built(1)
