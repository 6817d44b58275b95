import pytest

from gatewright.blocks.knn.design import write_design
from gatewright.blocks.knn.host import Rig
from gatewright.blocks.knn.settings import Shape


@pytest.fixture(scope="session")
def make_rig(tmp_path_factory):
    def make(**sizes):
        folder, shape = tmp_path_factory.mktemp("knn"), Shape(**sizes)
        return Rig.load(write_design(folder / "rtl", shape).folder, folder / "simulator", shape)

    return make


@pytest.fixture(scope="session")
def rig(make_rig):
    return make_rig(branches=3, channels=4)
