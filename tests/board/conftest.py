import os
import sys

import pytest
from board_builds import write_build
from cocotb_tools.runner import get_runner

from gatewright.eda.tools import tool


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    return write_build(tmp_path_factory.mktemp("build"))


@pytest.fixture(scope="session")
def with_tools():
    """Other people's runners look for Verilator and the compiler on the PATH."""
    folders = [str(tool(name).path.parent) for name in ("verilator", "cxx")]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", os.pathsep.join([*folders, os.environ["PATH"]]))
        yield


@pytest.fixture(scope="session")
def verilate(with_tools, tmp_path_factory):
    """Compiles sources for cocotb, and returns its runner."""

    def verilate(top, sources):
        runner, folder = get_runner("verilator"), tmp_path_factory.mktemp("cocotb")
        flags = f"OPT_FAST=-O0 OPT_GLOBAL=-O0 VM_PARALLEL_BUILDS=0 PYTHON3={sys.executable}"
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("MAKEFLAGS", flags)
            options = ["-Wno-fatal", "-Wno-lint", "-Wno-style", "--no-timing", "--assert"]
            runner.build(
                sources=sources,
                hdl_toplevel=top,
                build_dir=folder,
                build_args=options,
                timescale=("1ns", "1ps"),
            )
        return runner

    return verilate
