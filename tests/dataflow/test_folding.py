import itertools

import numpy as np
import pytest
from models import Model, small_convnet

from gatewright.dataflow.explore import explore
from gatewright.dataflow.fitting import fit, planning_budget
from gatewright.dataflow.pipeline import build_pipeline
from gatewright.dataflow.plan import plan_for
from gatewright.errors import GatewrightError
from gatewright.frontend.lower import lower
from gatewright.settings import Settings
from gatewright.targets.devices import Resources


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    model, output = small_convnet()
    return lower(model.save(output, tmp_path_factory.mktemp("model"))[0]).network


def fitted(network, measure=None, **given):
    settings = Settings(**given)
    return fit(build_pipeline(network, settings), settings, measure)


@pytest.mark.parametrize("luts", [350, 500, 800])
def test_no_folding_in_budget_is_faster_than_the_chosen_one(luts, tmp_path):
    model = Model((6,))
    output = model.dense(model.relu(model.dense(model.quant("x", 4), 4), 2), 2)
    network = lower(model.save(output, tmp_path)[0]).network
    settings = Settings(max_resources={"lut": luts, "dsp": 0, "bram36": 0})
    kernels, budget = build_pipeline(network, settings), planning_budget(settings)
    options = [
        [f for shape in k.shapes() for f in k.variants(shape) if k.cost(f).within(budget)] for k in kernels
    ]
    names = [kernel.name for kernel in kernels]
    plans = (plan_for(kernels, dict(zip(names, each, strict=True))) for each in itertools.product(*options))
    assert fit(kernels, settings).period == min(plan.period for plan in plans if plan.cost.within(budget))


def test_a_frame_rate_gets_a_smaller_design_that_reaches_it(network):
    fastest, slower = fitted(network), fitted(network, frames_per_second=200_000, clock_mhz=50)
    assert fastest.period < slower.period <= 250
    assert slower.cost.lut < fastest.cost.lut / 4


def test_caps_input_width_and_own_devices_hold(network):
    assert (
        fitted(network, max_resources={"lut": 1500, "dsp": 3})
        .cost.rounded()
        .within(Resources(1500, 10**6, 3, 140))
    )
    assert fitted(network, input_bits=8).period == 2 * 6 * 6 * 4 // 8
    own = {"family": "ecp5", "lut": 5000, "ff": 5000, "dsp": 0, "bram36": 0}
    assert fitted(network, device=own).cost.rounded().within(Resources(4000, 5000, 0, 0))


def test_a_layers_folding_can_be_fixed_by_its_name_or_its_nodes(network):
    for name in ("conv0", network.layers[0].node):
        folding = (
            fitted(network, folding={name: {"pe": 2, "pixels": 1, "weights": "block"}}).stages[1].folding
        )
        assert (folding.pe, folding.pixels, folding.weights) == (2, 1, "block")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"folding": {"conv0": {"pe": 3}}}, r"`folding.conv0.pe` cannot be 3.* 1, 2, 4"),
        ({"folding": {"conv": {"pe": 1}}}, r"Did you mean `folding.conv0`"),
        ({"folding": {"conv0": {"PE": 1}}}, r"Did you mean `folding.conv0.pe`"),
        ({"max_resources": {"lut": 5, "bram36": 0}}, r"The weights take at least"),
        ({"frames_per_second": 1e8}, r"input needs at least 3 cycles.*`input_bits`"),
        (
            {"max_resources": {"lut": 100}},
            r"No design fits xc7z020.*needs about \d+ lut.*most of them for \w+",
        ),
    ],
)
def test_impossible_requests_name_the_cause(network, given, message):
    with pytest.raises(GatewrightError, match=message):
        fitted(network, **given)


def test_a_design_that_synthesis_finds_too_large_is_folded_again(network):
    seen = []

    def half_as_large_again(plan):
        seen.append(plan)
        return Resources(round(1.5 * plan.cost.lut))

    plan = fitted(network, half_as_large_again, max_resources={"lut": 2500, "dsp": 0})
    assert len(seen) > 1
    assert 1.5 * plan.cost.lut <= 2500 < 1.5 * seen[0].cost.lut


def test_explore_trades_speed_for_size(network):
    designs = explore(network, Settings())
    assert designs[0].period == fitted(network).period
    assert len(designs) > 4
    assert (np.diff([design.period for design in designs]) > 0).all()
    assert designs[-1].cost.lut < designs[0].cost.lut / 4


def test_a_shortfall_names_the_users_limit_after_refolding(network):
    def far_more_luts(plan):
        return Resources(round(plan.cost.lut) + 10_000)

    with pytest.raises(GatewrightError, match=r"about [\d,]+ lut of the 5,000 allowed.*what synthesis adds"):
        fitted(network, far_more_luts, max_resources={"lut": 5000})


@pytest.mark.parametrize(
    ("limits", "folding", "scarce"),
    [({"ff": 50, "dsp": 0}, {}, "ff of the 50"), ({"bram36": 0}, {"weights": "block"}, "bram36 of the 0")],
)
def test_a_shortfall_names_the_resource_that_ran_out(network, limits, folding, scarce):
    with pytest.raises(
        GatewrightError, match=rf"needs about [\d,.]+ {scarce} allowed, most of them for \w+ "
    ):
        fitted(network, max_resources=limits, folding={"conv0": folding})
