"""What counts as a job's inputs and code."""

import os
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from gatewright.flow import contents
from gatewright.flow.contents import Contents
from gatewright.flow.sources import PACKAGE, source_files
from gatewright.paths import ROOT, RTL

pytestmark = pytest.mark.fast


def code_of(*modules, files=(), folders=()):
    return set(source_files(frozenset(files), frozenset(modules), frozenset(folders)))


def test_a_remembered_checksum_is_not_fooled_by_the_same_size_and_date(tmp_path, monkeypatch):
    monkeypatch.setattr("gatewright.data.stamps._SETTLED_NS", -(10**9))
    file, store = tmp_path / "a", tmp_path / "store.json"
    file.write_text("1")
    before, first = file.stat(), Contents(store)
    checksum = first.checksum(file)
    first.save()
    with monkeypatch.context() as unread:
        unread.delattr(contents, "file_digest")
        assert Contents(store).checksum(file) == checksum
    while file.stat().st_ctime_ns == before.st_ctime_ns:
        file.write_text("2")
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert Contents(store).checksum(file) != checksum


def test_a_model_includes_the_external_data_of_its_subgraphs(tmp_path):
    def checksum(value):
        weights = numpy_helper.from_array(np.full(4, value, np.float32), "w")
        (tmp_path / "w.bin").write_bytes(weights.raw_data)
        onnx.external_data_helper.set_external_data(weights, "w.bin")
        weights.ClearField("raw_data")
        node = helper.make_node("If", ["c"], ["y"], then_branch=helper.make_graph([], "b", [], [], [weights]))
        model = helper.make_model(helper.make_graph([node], "g", [], []))
        (tmp_path / "m.onnx").write_bytes(model.SerializeToString())
        return Contents(tmp_path / "store.json").checksum(tmp_path / "m.onnx")

    assert checksum(1) == checksum(1) != checksum(2)


def test_a_users_modules_are_followed_through_packages_and_functions(tmp_path):
    texts = {
        "net.py": "import numpy\ndef make():\n    from parts.blocks import Block\n",
        "parts/__init__.py": "",
        "parts/blocks.py": "from . import sizes\n",
        "parts/sizes.py": "",
    }
    for name, text in (texts | {"unused.py": ""}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    assert code_of("net", folders=[tmp_path]) == {tmp_path / name for name in texts}


@pytest.mark.parametrize(
    ("module", "file"),
    [
        ("eda.jobs", PACKAGE / "eda/bench.cpp"),
        ("eda.jobs", PACKAGE / "eda/__init__.py"),
        ("targets.devices", ROOT / "config/devices.yaml"),
        ("board.handover", RTL / "board/vivado.tcl"),
        ("board.handover", PACKAGE / "runtime/pynq_driver.py"),
        ("report.claims", ROOT / "config/claims"),
    ],
)
def test_the_files_that_a_module_uses_are_its_code(module, file):
    code = code_of(f"gatewright.{module}")
    assert file in code or file.parent in code


def test_a_download_does_not_depend_on_the_compiler():
    folders = {Path(file).relative_to(PACKAGE).parts[0] for file in code_of("gatewright.data.fetch")}
    assert not folders & {"compiler", "dataflow", "eda", "frontend"}
