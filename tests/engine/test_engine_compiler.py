import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from builds import run_stages
from engine_networks import lowered, mobile, residual, unit
from models import Model

from gatewright.engine.compiler import compile_network
from gatewright.engine.hardware import Engine, write_driver
from gatewright.engine.isa import Instruction, disassemble
from gatewright.errors import GatewrightError
from gatewright.frontend.lines import fit_activation
from gatewright.frontend.network import INPUT, Activation, Network
from gatewright.settings import Settings


def test_lines_equal_their_staircases_on_both_sides_of_every_step():
    random = np.random.default_rng(0)
    widths = np.concatenate([2 ** random.uniform(-3, 13, 300), [2, 6, 64, 4096]])[:, None]
    starts = (np.arange(255) + 0.5) * widths + np.concatenate([random.uniform(-9, 99, 300), [0] * 4])[:, None]
    # Halves round to even, so the last channels' steps are uneven.
    steps = np.where(np.arange(255) % 2, np.ceil(starts), np.floor(starts) + 1).astype(np.int64)
    high = (widths[:, 0] * random.uniform(100, 400, len(widths))).astype(np.int64)
    activation = Activation(steps.clip(0, high[:, None] + 1), random.random(len(steps)) < 0.5, 0)
    bias = random.integers(1000, size=len(steps))
    lines = fit_activation(activation, bias, high)

    sums = np.vstack([steps.T, steps.T - 1, high, high * 0]).clip(0, high)
    x = (sums - bias + lines.offset) ^ -lines.falling
    whole, fraction = np.divmod(x * lines.gain + lines.bias >> 8 + 4 * lines.shift, 2**16)
    tie = lines.ties & (fraction == 0) & (whole % 2 == lines.odd)
    assert np.array_equal(lines.low + np.clip(whole + 1 - tie, 0, lines.span), activation.compute(sums))
    assert lines.ties[-4:].all() and lines.gain.max() < 2**34 and (lines.bias < 2**34).all()


def test_a_fused_block_keeps_its_wide_tensor_on_chip_and_reads_back(tmp_path):
    program = compile_network(lowered(mobile, tmp_path)[0], Engine())
    stored = {each.layer for each in program.instructions if each.opcode == "store"}
    assert stored == {"conv2", "add0", "dense0"}
    for each in program.instructions:
        assert Instruction.decode(each.encode()).encode() == each.encode()
    listing = disassemble(program.image, 16, [each.layer for each in program.instructions])
    assert len(listing.splitlines()) == len(program.instructions)
    assert "conv6+conv7" in listing and "-> depthwise 3x3/2" in listing and "normalising tables" in listing


def test_layers_names_change_nothing(tmp_path):
    network = lowered(residual, tmp_path)[0]
    names = {INPUT: INPUT} | {layer.name: f"conv_{index}" for index, layer in enumerate(network.layers)}
    renamed = Network(
        {names[name]: tensor for name, tensor in network.tensors.items()},
        [
            replace(each, name=names[each.name], inputs=[*map(names.get, each.inputs)])
            for each in network.layers
        ],
    )
    first, second = (compile_network(each, Engine()) for each in (network, renamed))
    assert first.image == second.image
    macs = [each.array.macs for each in first.operations]
    assert 0 in macs and macs == [each.array.macs for each in second.operations]


def test_the_shipped_driver_needs_no_gatewright(tmp_path):
    write_driver(tmp_path)
    script = "import sys; sys.modules['gatewright'] = None; import driver; print(driver.start(8, 16, 24))"
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "[(8, 8), (12, 16), (16, 24), (0, 1)]\n", done.stderr


REFUSED = {
    "Concat_.*concatenates": lambda m, x: m.node("Concat", x, unit(m, x, 4), axis=1),
    "Conv_.*not one straight line": lambda m, x: m.quant(m.node("Tanh", m.conv(x, 4, [1, 1])), 8),
    "Conv_.*over 8 bits": lambda m, x: m.quant(m.conv(x, 4, [1, 1], 8), 12),
    "Conv_.*reorders": lambda m, x: m.conv(m.node("Transpose", x, perm=[0, 1, 3, 2]), 4, [3, 3]),
    "Conv_.*-bit values": lambda m, x: m.conv(m.conv(x, 4, [1, 1]), 4, [1, 1]),
    "MatMul_.*the engine holds 512": lambda m, x: m.dense(x, 2),
}


@pytest.mark.parametrize("message", REFUSED)
def test_an_unsupported_layer_is_refused_by_name(message, tmp_path):
    model = Model((4, 24, 24))
    output = REFUSED[message](model, unit(model, model.quant("x", 8), 4, 3, pads=[1] * 4))
    with pytest.raises(GatewrightError, match=f"Node '{message}"):
        compile_network(lowered(lambda: (model, output), tmp_path)[0], Engine())


def test_the_engine_shrinks_to_the_budget_or_says_what_is_short(tmp_path):
    model, output = mobile(12, 12)
    run_stages("lower", tmp_path, *model.save(output, tmp_path), Settings())

    def lanes(**settings):
        run_stages("fold", tmp_path, None, None, Settings(arch="engine", **settings))
        return json.loads((tmp_path / "folding.json").read_text())["engine"]["lanes"]

    assert [lanes(), lanes(max_resources={"dsp": 100}), lanes(frames_per_second=10)] == [16, 8, 4]
    with pytest.raises(GatewrightError, match=r"No engine fits xc7z020: with 4 lanes it needs 48 .* of 10"):
        lanes(max_resources={"dsp": 10})
    with pytest.raises(GatewrightError, match="does not take the setting `top_k`"):
        lanes(top_k=1)


def test_build_takes_the_engine_when_the_weights_do_not_fit(tmp_path):
    model = Model((1100,), samples=2)
    output = model.dense(model.quant("x", 8), 1000, 8)
    path, inputs = model.save(output, tmp_path)
    (tmp_path / "small.yaml").write_text("engine: {lanes: 4}\n")
    options = ["--inputs", inputs, "--out", tmp_path / "out", "--config", tmp_path / "small.yaml"]
    command = [sys.executable, "-m", "gatewright", "build", path, *options, "--no-synth", "--cores", "1"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert np.allclose(np.load(tmp_path / "out/outputs.npy"), model.values[output][:, 0], atol=1e-3)
    metrics = json.loads((tmp_path / "out/metrics.json").read_text())
    assert (
        metrics["arch"] == "engine"
        and metrics["cycles_per_frame"] >= metrics["latency_cycles"] > 1100 * 1000 / 20
    )
    assert all(
        (tmp_path / "out/rtl" / name).is_file()
        for name in ("design.json", "host/program.txt", "host/registers.py")
    )
