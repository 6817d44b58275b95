"""The numbers of docs/internals/compiler.md."""

import numpy as np
import pytest
from models import Model

from gatewright.dataflow.kernels.base import Folding
from gatewright.dataflow.kernels.movement import adapter_cost
from gatewright.dataflow.pipeline import build_pipeline
from gatewright.dataflow.plan import plan_for
from gatewright.dataflow.schedule import latency_cycles
from gatewright.dataflow.search import Search
from gatewright.frontend.lines import fit_lines
from gatewright.frontend.lower import lower
from gatewright.frontend.network import (
    INPUT,
    Activation,
    Concat,
    MatVec,
    MaxPool,
    Network,
    Tensor,
    TopK,
    Window,
)
from gatewright.paths import ROOT
from gatewright.settings import Settings
from gatewright.targets.fabric import Cost

pytestmark = pytest.mark.fast


def row(title):
    lines = (ROOT / "docs/internals/compiler.md").read_text(encoding="utf-8").splitlines()
    (line,) = (line for line in lines if line.startswith(f"| {title} |"))
    return [int(cell.strip(" *")) for cell in line.split("|")[2:-1]]


def codes(size):
    return Tensor(size, 4, np.array([15]))


def test_values(tmp_path):
    model = Model((2,))
    sums = model.node("MatMul", model.quant("x", 3, 0.5), [[0.5], [-0.25]])
    output = model.quant(model.node("Relu", model.node("Add", sums, 0.25)), 2, 0.5, signed=False)
    (layer,) = lower(model.save(output, tmp_path)[0]).network.layers
    assert (layer.weights.ravel().tolist(), layer.bias.item(), layer.sum_high.item()) == ([2, -1], 7, 21)
    assert layer.activation.thresholds.tolist() == [[12, 15, 20]]
    arrays = lower(model.save(sums, tmp_path)[0]).host_arrays
    assert (arrays["output_gain"].item(), arrays["output_offset"].item()) == (0.125, -1.375)


def test_line_fitting():
    thresholds, levels, x = np.array(row("threshold `t`")), np.array(row("level `k`")), np.arange(31)
    lines = fit_lines(thresholds[None], np.array([30]), np.array([[0, 7]]), np.array([0]))
    assert (lines.gain.item(), lines.bias.item(), lines.shift) == (19, 16, 6)
    assert row("bias at least") == list((levels << 6) - 19 * thresholds)
    assert row("bias below") == list((levels << 6) - 19 * (thresholds - 1))
    assert list(np.minimum((19 * x + 16) >> 6, 7)) == list(thresholds.searchsorted(x, "right"))


def test_the_folding_search():
    network = Network({INPUT: codes(16), "top": codes(1)}, [TopK("top", "", [INPUT], 16, 1)])
    settings = Settings(input_bits=32)
    _, top, _ = kernels = build_pipeline(network, settings)
    shapes = [Folding(simd=lanes) for lanes in row("scores at once")]
    assert [top.cycles(shape) for shape in shapes] == row("cycles")
    assert [round(top.cost(shape).lut) for shape in shapes] == row("LUTs")
    assert round(adapter_cost(top.fabric, 4, 8, 4).lut) == 20
    for fixed, period in (({}, 4), ({INPUT: {"simd": 8}}, 8)):
        search = Search(kernels, fixed, settings.part.budget)
        assert search.periods == [2, 4, 8, 16]
        assert top.cycles(search.fastest(Cost(lut=90, ff=1000))["top"]) == period


def test_queue_sizing():
    pool = MaxPool("pool", "", [INPUT], Window(8, 8, 1, 1, (3, 3), pads=(1, 1, 1, 1)))
    join = Concat("join", "", [INPUT, "pool"], (1, 1))
    network = Network({INPUT: codes(64), "pool": codes(64), "join": codes(128)}, [pool, join])
    foldings = {
        INPUT: Folding(),
        "pool": Folding(taps_y=3, taps_x=3),
        "join": Folding(groups=2),
        "output": Folding(simd=2),
    }
    plan = plan_for(build_pipeline(network, Settings()), foldings)
    assert (plan.period, plan.latency) == (64, 19)
    assert [feed.depth for feed in plan.stages[2].feeds] == [21, 0]


def test_latency():
    def dense(name, source, outputs):
        weights, sums = np.ones((outputs, 1, 1, 96), np.int64), np.full(outputs, 96 * 15)
        steps = Activation(96 * np.arange(1, 16)[None], np.array([False]), 0)
        return MatVec(name, "", [source], Window(1, 1, 96, 1), weights, (1, 1), False, 0 * sums, sums, steps)

    layers = [dense("wide", INPUT, 96), dense("narrow", "wide", 6)]
    kernels = build_pipeline(
        Network({INPUT: codes(96), "wide": codes(96), "narrow": codes(6)}, layers), Settings()
    )
    for title, wide, narrow in (
        ("equal cycles", Folding(pe=4, simd=24), Folding(simd=6)),
        ("by square roots", Folding(pe=3, simd=24), Folding(simd=24)),
    ):
        plan = plan_for(
            kernels, {INPUT: Folding(simd=24), "wide": wide, "narrow": narrow, "output": Folding()}
        )
        cycles = [kernels[1].cycles(wide), kernels[2].cycles(narrow)]
        assert row(title) == [wide.multipliers, narrow.multipliers, *cycles, latency_cycles(plan)]
