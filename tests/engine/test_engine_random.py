"""Random networks are either refused by name or exact. GATEWRIGHT_RANDOM_GRAPHS=300 makes the long run."""

import os

import numpy as np
import pytest
from engine_networks import depthwise, linear, lowered, unit
from models import Model
from random_graphs import RandomGraph

from gatewright.engine import compiler
from gatewright.engine.hardware import Engine
from gatewright.engine.model import run_model
from gatewright.engine.program import Options
from gatewright.engine.translate import translate
from gatewright.engine.verify import verify
from gatewright.errors import GatewrightError

COUNT = int(os.environ.get("GATEWRIGHT_RANDOM_GRAPHS", "12"))
ENGINE = Engine(lanes=4, packing=False)


def check(network, codes, program, simulator):
    found, _ = verify(simulator, program, network, codes)
    assert np.array_equal(run_model(*translate(network, ENGINE.lanes), codes), found)


@pytest.mark.parametrize("seed", range(COUNT))
def test_any_graph_is_refused_by_name_or_exact(seed, simulator_for, tmp_path):
    graph = RandomGraph(seed)
    network, codes = lowered(lambda: (graph, graph.build()), tmp_path)
    try:
        program = compiler.compile_network(network, ENGINE)
    except GatewrightError as error:
        assert any(repr(layer.node) in str(error) for layer in network.layers)
    else:
        check(network, codes, program, simulator_for(ENGINE))


def random_layers(seed):
    random = np.random.default_rng(seed)
    model = Model(tuple(random.integers([1, 3, 3], [5, 14, 14]).tolist()), seed)
    x = model.quant("x", 8)
    for index in range(4):
        stride, pads = int(random.integers(1, 3)), random.integers(2, size=4).tolist()
        pads = pads if min(model.shape(x)[2:]) > 2 else [1] * 4
        kind = random.integers(5) if index or seed % 2 else 0
        if kind == 0:
            x = unit(model, x, int(random.integers(1, 40)), 3, strides=[stride] * 2, pads=pads)
        elif kind == 1:
            x = model.node("MaxPool", x, kernel_shape=[3, 3], strides=[stride] * 2, pads=pads)
        elif kind == 2:
            x = model.quant(model.node("Sub", x, linear(model, x, model.shape(x)[1])), 8)
        else:
            x = depthwise(
                model, linear(model, x, int(random.integers(2, 40))) if kind == 3 else x, stride, pads
            )
    return model, x


@pytest.mark.parametrize("seed", range(COUNT))
def test_any_padding_and_stride_is_exact_in_the_thinnest_bands(seed, simulator_for, tmp_path, monkeypatch):
    monkeypatch.setattr(compiler, "_STAGED_WORDS", 1 + seed % 3 * 20)
    monkeypatch.setattr(compiler, "_RESIDENT_WORDS", seed % 4 * 30)
    network, codes = lowered(lambda: random_layers(seed), tmp_path)
    program = compiler.compile_network(network, ENGINE, Options(fusion=seed % 5 > 0))
    check(network, codes, program, simulator_for(ENGINE))
