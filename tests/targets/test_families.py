import pytest

from gatewright.engine.hardware import Engine
from gatewright.errors import GatewrightError
from gatewright.targets.devices import Resources, load_device
from gatewright.targets.fabric import RESOURCES, Cost, fabric_for
from gatewright.targets.family import families

pytestmark = pytest.mark.fast


def test_every_family_prices_the_same_resources():
    assert tuple(vars(Resources())) == RESOURCES
    for family in families().values():
        assert tuple(family.recipe.costs) == RESOURCES and family.engine_factors.keys() <= set(RESOURCES)
        assert all(family.recipe.count({cell: 1}) != Resources() for cell in family.arcs)


def test_the_engine_is_scaled_by_the_familys_factors():
    xc7, ecp5 = (Engine().predicted(family) for family in ("xc7", "ecp5"))
    assert ecp5 == Resources(lut=3 * xc7.lut, ff=xc7.ff, dsp=2 * 192, bram36=xc7.bram36)


def test_networks_need_a_family_with_costs():
    assert fabric_for(load_device("xc7z020"), 100).ram(36, 512, True) == Cost(bram36=0.5)
    with pytest.raises(GatewrightError, match="built for xc7 and ecp5 parts, and 5csema5 is cyclonev"):
        fabric_for(load_device("5csema5"), 100)
