from functools import cache

import pytest

from gatewright.eda.simulate import build_simulator
from gatewright.engine.hardware import write_design


@pytest.fixture(scope="session")
def simulator_for(tmp_path_factory):
    @cache
    def build(engine):
        folder = tmp_path_factory.mktemp("engine")
        return build_simulator(write_design(engine, folder / "rtl", "engine"), folder, jobs=1)

    return build
