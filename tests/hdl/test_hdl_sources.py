import pytest

from gatewright.design import Design
from gatewright.errors import GatewrightError
from gatewright.hdl.module import Module
from gatewright.hdl.sources import library, library_files, named_in, write_sources

pytestmark = pytest.mark.fast


def test_comments_and_unknown_names_gather_nothing():
    assert named_in("gw_ram u (); // gw_fifo\n/* gw_delay\n*/ gw_mine v ();") == {"gw_ram"}


def test_each_file_follows_what_it_uses():
    assert list(library_files(["gw_fifo"])) == ["gw_counter.sv", "gw_ram.sv", "gw_fifo.sv"]
    assert list(library_files(["gw_engine_line"])) == [
        f"gw_engine_{name}.sv" for name in ("config_pkg", "pkg", "line")
    ]


def test_a_folder_holds_its_constants_lists_and_register_header(tmp_path):
    design = Design(folder=tmp_path / "new folder", top="top")
    top = Module.wrapping(design, "gw_engine_registers", {})
    constants = {"gw_engine_config_pkg": {"LANES": 4, "PACKING": False}}
    written = write_sources(design, [top], constants=constants, extra={"table.hex": "00\n"})
    texts = {path.name: path.read_text() for path in design.folder.iterdir()}
    assert "int LANES = 4;" in texts["gw_engine_config_pkg.sv"]
    assert "bit PACKING = 1'b0;" in texts["gw_engine_config_pkg.sv"]
    assert texts["gw_engine_pkg.sv"] == library()["gw_engine_pkg"]
    assert texts["files.f"].split() == written.files and written.files[-1] == "top.sv"
    assert texts.keys() - set(written.files) == {
        "files.f",
        "design.json",
        "table.hex",
        "gw_engine_registers.h",
    }
    assert Design.load(design.folder) == written


@pytest.mark.parametrize("name", ["gw_fifo.sv", "top.v"])
def test_a_users_file_may_not_take_another_modules_name(name, tmp_path):
    design = Design(folder=tmp_path, top="top")
    with pytest.raises(GatewrightError, match=f"two different files named {name}"):
        write_sources(design, [Module.top_of(design, "Empty.")], extra={name: "module mine; endmodule"})
    assert not list(tmp_path.iterdir())
