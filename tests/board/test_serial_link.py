"""`gatewright board` against the simulated ULX3S, through a pseudo-terminal."""

import os
import pty
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import serial
from board_builds import write_build

from gatewright.board import ulx3s
from gatewright.board.pll import Pll
from gatewright.board.serial_link import Command, connect
from gatewright.cli import main
from gatewright.design import Design, DramPort
from gatewright.errors import GatewrightError
from gatewright.frontend.storage import load_network
from gatewright.records import write_record
from gatewright.runtime.host import Host
from gatewright.targets.devices import load_device

PATIENT = 120


@pytest.fixture(scope="module")
def identity(build):
    identity = ulx3s.identity(Design.load(build / "rtl"))
    write_record(build / "board/board.json", {"identity": identity, "frames": {}})
    return identity


@pytest.fixture(scope="module")
def port(build, identity, verilate, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ulx3s")
    linked = ulx3s.write_linked(Design.load(build / "rtl"), folder / "rtl", queue_bits=6)
    (folder / "top.v").write_text(ulx3s.shell(Pll.at_most(100)).verilog)
    runner = verilate(
        ulx3s.TOP, [*linked.paths(), Path(__file__).with_name("pll_stand_in.v"), folder / "top.v"]
    )
    port = folder / "tty"
    with ThreadPoolExecutor(1) as pool:
        bench = pool.submit(runner.test, "bench_ulx3s", ulx3s.TOP, extra_env={"PORT": str(port)})
        while not port.exists() and not bench.done():
            time.sleep(0.05)
        yield str(port)
        port.unlink(missing_ok=True)
        bench.result()


def command(build, port, out, *more):
    options = ["--port", port, "--inputs", str(build / "model.npy"), "--out", str(out)]
    return main(["board", str(build), *options, "--timeout", str(PATIENT), *more])


def test_the_board_gives_the_models_outputs_with_new_weights_and_then_its_own(build, port, tmp_path):
    other = write_build(tmp_path, seed=1, like=build)
    assert (
        command(
            build,
            port,
            tmp_path / "new.npy",
            "--weights",
            str(other / "rtl"),
            "--inputs",
            str(other / "model.npy"),
        )
        == 0
    )
    np.testing.assert_allclose(np.load(tmp_path / "new.npy"), np.load(other / "expected.npy"), atol=1e-6)
    assert command(build, port, tmp_path / "own.npy") == 0
    np.testing.assert_allclose(np.load(tmp_path / "own.npy"), np.load(build / "expected.npy"), atol=1e-6)


def test_escape_bytes_pass_and_an_interrupted_host_is_forgotten(build, identity, port):
    host, network = Host(build / "rtl/host"), load_network(build / "network/network.onnx")
    codes = np.tile([0xB, 0xD], (1, 36))
    sent = host.pack(codes).tobytes()
    assert b"\xdb" in sent
    with serial.Serial(port) as line:
        line.write(b"half a frame" + Command.TO_ARGUMENTS.on_line + b"\xdb")
    with connect(port, identity, PATIENT) as link:
        (frame,) = link.exchange([sent], 1)
    assert np.array_equal(
        host.unpack(np.frombuffer(frame, np.uint8)), network.compute(codes)[network.output][0]
    )


def test_a_changed_byte_a_refused_write_and_another_design_are_named(identity, port, monkeypatch):
    with pytest.raises(GatewrightError, match="holds another design"), connect(port, identity ^ 1, PATIENT):
        pass
    with pytest.raises(GatewrightError, match="refused a register"), connect(port, identity, PATIENT) as link:
        link.write_registers([(2, 0)])
    write = serial.Serial.write
    monkeypatch.setattr(serial.Serial, "write", lambda line, data: write(line, data.replace(b"abc", b"abd")))
    with pytest.raises(GatewrightError, match="lost or changed"), connect(port, identity, PATIENT) as link:
        link.exchange([b"abc"], 0)


def test_a_missing_or_silent_port_writes_nothing(build, identity, tmp_path, capsys):
    silent = pty.openpty()
    for port, message in (
        (str(tmp_path / "none"), "Cannot use"),
        (os.ttyname(silent[1]), "No Gatewright design"),
    ):
        assert command(build, port, tmp_path / "y.npy", "--timeout", "0.1") == 1
        assert message in capsys.readouterr().err and not (tmp_path / "y.npy").exists()
    for descriptor in silent:
        os.close(descriptor)
    (tmp_path / "y.npy").write_text("mine")
    assert command(build, "any", tmp_path / "y.npy") == 1 and (tmp_path / "y.npy").read_text() == "mine"


def test_a_design_with_dram_is_refused_by_name(build, tmp_path, capsys):
    design = Design.load(build / "rtl").model_copy(update={"dram_ports": [DramPort(name="m_axi0")]})
    ulx3s.write_bitstream(design, load_device("ecp5-85f"), tmp_path / "board", 100, {})
    assert command(tmp_path, "any", tmp_path / "y.npy") == 1
    assert "needs DRAM on m_axi0, and the top level for the ULX3S" in capsys.readouterr().err


def test_only_its_own_unchanged_outputs_are_replaced(build, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("gatewright.board.host.run_on_board", lambda *_: np.arange(3))
    out = tmp_path / "y.npy"
    assert command(build, "any", out) == command(build, "any", out) == 0
    np.save(out, [7])
    assert command(build, "any", out) == 1 and np.load(out).tolist() == [7]
    assert "was changed" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["board/board.json", "rtl/host/model.npz", "rtl/host/tables.npy"])
def test_a_damaged_build_is_named(build, identity, tmp_path, capsys, name):
    copy = shutil.copytree(build, tmp_path / "copy")
    (copy / name).write_bytes((copy / name).read_bytes()[:20])
    assert command(copy, "any", tmp_path / "y.npy") == 1
    assert f"{(copy / name).parent} is missing or damaged" in capsys.readouterr().err


def test_bad_inputs_are_refused_before_the_port_is_opened(build, identity, tmp_path, capsys):
    np.save(tmp_path / "x.npy", np.load(build / "model.npy") * np.nan)
    assert command(build, "any", tmp_path / "y.npy", "--inputs", str(tmp_path / "x.npy")) == 1
    assert "NaN" in capsys.readouterr().err
