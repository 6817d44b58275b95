from concurrent.futures import ThreadPoolExecutor

import pytest

from gatewright.eda.cache import cached_folder
from gatewright.eda.lint import lint, style_faults
from gatewright.eda.tools import tool
from gatewright.errors import GatewrightError
from gatewright.targets.devices import Resources, load_device


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (None, "missing or not executable"),
        ("#!/bin/sh\necho no library; exit 1", "is broken: 'no library'"),
        ("#!/bin/sh\necho Yosys 0.23", "version 0.23, but yosys 0.69 or later"),
    ],
)
def test_a_bad_tool_is_named_with_the_remedy(tmp_path, monkeypatch, script, message):
    path = tmp_path / "my yosys"
    if script:
        path.write_text(script)
        path.chmod(0o755)
    monkeypatch.setenv("GATEWRIGHT_YOSYS", str(path))
    with pytest.raises(GatewrightError, match=f"{message}.*`tools: yosys`"):
        tool("yosys")


def test_an_interrupted_cache_entry_is_made_again_and_only_once(tmp_path, monkeypatch):
    monkeypatch.setenv("GATEWRIGHT_CACHE", str(tmp_path))

    def interrupted(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cached_folder("kind", "key", interrupted)
    made = []
    with ThreadPoolExecutor(4) as pool:
        folders = set(pool.map(lambda _: cached_folder("kind", "key", made.append), range(4)))
    assert list(folders) == made and not (made[0] / "half").exists()


def test_lint_reports_only_the_module_at_fault(tmp_path):
    (tmp_path / "gw_good.sv").write_text("module gw_good(input a, output b);\nassign b = a;\nendmodule\n")
    (tmp_path / "gw_bad.sv").write_text("module gw_bad(input a, output b);\nassign b = 0;\nendmodule\n")
    (message,) = lint(tmp_path)
    assert "gw_bad.sv" in message and "UNUSEDSIGNAL" in message


def test_devices():
    device = load_device("XC7Z020")
    assert device.fits(Resources(42560, 106400, 220, 140))
    assert not device.fits(Resources(lut=42561)) and not device.fits(Resources(bram36=0.5) * 281)
    with pytest.raises(GatewrightError, match=r"Unknown device 'xc9'.*xc7z020"):
        load_device("xc9")
    with pytest.raises(GatewrightError, match="dsp: Field required"):
        load_device({"family": "xc7", "lut": 1, "ff": 1, "bram36": 1})


@pytest.mark.fast
def test_the_style_check_names_each_offender(tmp_path):
    (tmp_path / "gw_odd.sv").write_text(
        """module gw_odd #(parameter int WIDTH = 1, Depth = WIDTH == 1 ? 2 : 3) (
          input logic clk, s_clk, input logic [WIDTH-1:0] data, output logic valid_o,
          output logic m0_axi_rready
        );  // localparam int inComment = 0;
          typedef enum logic [1:0] {IDLE, Busy = 2'd2} state_e;
          typedef struct packed {logic a; logic b;} pair_t;
          function automatic logic same(input logic x); return x; endfunction
        endmodule"""
    )
    offenders = [fault.split(": ")[1].split(" must")[0] for fault in style_faults(tmp_path)]
    assert offenders == ["the first line", "Depth", "Busy", "state_e", "data"]
