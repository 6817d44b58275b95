import sys
from functools import cache
from pathlib import Path

import pytest

from gatewright.eda.simulate import build_simulator
from gatewright.engine.hardware import write_design

# The dataflow tests' builders of QONNX models.
sys.path.append(str(Path(__file__).parents[1] / "dataflow"))


@pytest.fixture(scope="session")
def simulator_for(tmp_path_factory):
    @cache
    def build(engine):
        folder = tmp_path_factory.mktemp("engine")
        return build_simulator(write_design(engine, folder / "rtl", "engine"), folder, jobs=1)

    return build
