import pytest

from gatewright.blocks.snn.chip import Chip, write_design
from gatewright.eda.simulate import build_simulator


@pytest.fixture(scope="session")
def chip():
    return Chip(cores=8, neurons=64, axons=256, synapses=512, words=256)


@pytest.fixture(scope="session")
def simulator(chip, tmp_path_factory):
    folder = tmp_path_factory.mktemp("chip")
    return build_simulator(write_design(chip, folder / "rtl"), folder, optimise=False, jobs=1)
