"""A moved rtl/ with other people's tools: cocotbext-axi, FuseSoC and Tcl."""

import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from board_builds import Model, write_build
from builds import TO_RTL, run_stages

from gatewright.board.handover import write_handover
from gatewright.design import Design
from gatewright.settings import Settings
from gatewright.targets.devices import load_device


def hand_over(rtl, folder):
    """Writes the files in one place, then moves them to another."""
    write_handover(Design.load(shutil.copytree(rtl, folder / "first")), load_device("xc7z020"), 125)
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module")
def moved(build, tmp_path_factory):
    return hand_over(build / "rtl", tmp_path_factory.mktemp("handover"))


def infer(verilate, rtl, inputs, **environment):
    sources = [rtl / name for name in (rtl / "files.f").read_text().splitlines()]
    runner = verilate("network_zynq", [*sources, rtl / "xilinx/network_zynq.v"])
    environment |= {
        "RTL": rtl,
        "INPUTS": inputs,
        "OUTPUTS": rtl / "outputs.npy",
        "COCOTB_LOG_LEVEL": "WARNING",
    }
    runner.test(
        "bench_zynq", "network_zynq", test_dir=rtl, extra_env={k: str(v) for k, v in environment.items()}
    )
    return np.load(rtl / "outputs.npy")


def test_an_independent_client_reloads_and_runs_a_dataflow_design(build, moved, verilate, tmp_path):
    other = write_build(tmp_path, seed=1, like=build)
    shutil.copy(other / "rtl/host/model.npz", moved / "host")
    outputs = infer(verilate, moved, other / "model.npy", WEIGHTS=other / "rtl/host/tables.npy")
    np.testing.assert_allclose(outputs, np.load(other / "expected.npy"), atol=1e-6)


def test_an_independent_client_runs_the_engine_from_its_dram(verilate, tmp_path):
    model = Model((3, 4, 4), samples=2)
    output = model.relu(model.conv(model.quant("x", 8), 8, [1, 1], 8), 8)
    path, inputs = model.save(output, tmp_path)
    settings = Settings(arch="engine", engine={"lanes": 4})
    run_stages(TO_RTL, tmp_path, path, inputs, settings)
    rtl = hand_over(tmp_path / "rtl", tmp_path)
    outputs = infer(
        verilate, rtl, inputs, DRAM_PORTS=" ".join(port.name for port in Design.load(rtl).dram_ports)
    )
    np.testing.assert_allclose(outputs, model.values[output][:, 0], atol=1e-6)


@pytest.mark.parametrize("step", [["--target=lint"], ["--target=synth", "--setup"]])
def test_fusesoc_takes_the_core(moved, with_tools, tmp_path, step):
    (tmp_path / "fusesoc.conf").write_text(f"[main]\ncache_root = {tmp_path}\n")
    command = [sys.executable, "-m", "fusesoc.main", "--cores-root", moved, "run", *step]
    subprocess.run([*command, "gatewright:designs:network"], cwd=tmp_path, check=True)
    assert list(tmp_path.glob("build/*/*/src/*/network.sv"))


def test_the_vivado_script_names_what_exists_and_says_that_it_was_not_run(moved):
    names = ("vivado.tcl", "settings.tcl", "network_zynq.v")
    script, settings, wrapper = ((moved / "xilinx" / name).read_text() for name in names)
    assert "source [file join $here settings.tcl]" in script
    files = re.findall(r'"(.*?)"', re.search(r"^set files .*", settings, re.MULTILINE)[0])
    assert files == Design.load(moved).files and "set clock_mhz 125" in settings
    in_bits = int(re.search(r"set in_bits (\d+)", settings)[1])
    assert f"[{in_bits - 1}:0] s_axis_tdata" in wrapper
    assert "-period 8.000" in (moved / "network.xdc").read_text()
    assert "NOT RUN" in script and "NOT RUN" in (moved / "xilinx/pynq_driver.py").read_text()


def test_every_file_for_other_tools_names_its_licence(moved):
    for path in [moved / "network.core", moved / "network.xdc", *(moved / "xilinx").glob("*.*")]:
        assert "SPDX-License-Identifier" in "".join(path.read_text().splitlines()[:2]), path.name
