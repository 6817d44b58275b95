"""Which tools are fetched. Installing itself is replaced by a note of what was asked for."""

import pytest

from gatewright.eda import tools
from gatewright.errors import GatewrightError

pytestmark = pytest.mark.fast


@pytest.fixture
def installed(tmp_path, monkeypatch):
    packages = []
    monkeypatch.setenv("GATEWRIGHT_CACHE", str(tmp_path))
    for name in ("VERILATOR", "YOSYS", "CXX", "CLANG", "LLD"):
        monkeypatch.delenv(f"GATEWRIGHT_{name}", raising=False)
    monkeypatch.setattr(tools, "_install", lambda asked, *_: packages.extend(p.split("=")[0] for p in asked))
    monkeypatch.setattr(tools, "_checked", lambda name, program, _: tools.Tool(name, program, "1.0"))
    return packages


def test_every_tool_is_fetched(installed, monkeypatch):
    monkeypatch.setattr("platform.machine", lambda: "x86_64")
    tools.install_all()
    assert installed == ["verilator", "yosys", "gxx", "make", "clang-20", "lld"]


def test_on_arm_only_yosys_is_missing(installed, monkeypatch):
    monkeypatch.setattr("platform.machine", lambda: "aarch64")
    assert len(tools.install_all()) == 4
    assert "verilator" in installed and "yosys" not in installed
    with pytest.raises(GatewrightError, match=r"no Yosys for Arm.*--no-synth"):
        tools.tool("yosys")
