"""`Trainer.train` raises unless the RTL's weights, errors and status equal the model's."""

from dataclasses import replace

import numpy as np
import pytest

from gatewright.blocks.trainer import reference
from gatewright.blocks.trainer.design import write_design
from gatewright.blocks.trainer.host import REGISTERS, Trainer
from gatewright.blocks.trainer.reference import State, initial_state, quantise
from gatewright.blocks.trainer.setting import Criterion, Setting, Shape
from gatewright.config import experiment_settings
from gatewright.eda.netlist import netlist_design
from gatewright.eda.simulate import Dram, Read, WaitInterrupt, Write, build_simulator
from gatewright.errors import GatewrightError
from gatewright.papers.trainer.problems import paper_problem
from gatewright.papers.trainer.settings import TrainerSettings
from gatewright.papers.trainer.software import train_in_software
from gatewright.papers.trainer.tanh_study import measure_tanh
from gatewright.targets.devices import load_device

DEFAULTS = experiment_settings("trainer", "quick", {}, TrainerSettings)["settings"]
FAST = Setting(**DEFAULTS["fast"] | {"rate_shift": 6})
PAPER = Setting(**DEFAULTS["paper"])
SHORT = {"word_bits": 10, "fraction_bits": 6, "guard_bits": 3, "activation": "fine"}
SHORT |= {"rate_shift": 0, "momentum_shift": 2, "batch": 5, "external_weights": False}
NEVER = Criterion(half_sse=0.0)
BUILDS = {
    "fast": (FAST, Shape(1, 6, 1)),
    "paper": (PAPER, Shape(2, 3, 1)),
    "baseline": (Setting(**DEFAULTS["baseline"]), Shape(1, 2, 2)),
    "short words and batches": (Setting(**SHORT), Shape(5, 2, 4)),
}


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    folder, built = tmp_path_factory.mktemp("trainers"), {}

    def get(name):
        if name not in built:
            design = write_design(folder / name, *BUILDS[name], max_samples=32)
            built[name] = Trainer(build_simulator(design, folder, optimise=False), *BUILDS[name])
        return built[name]

    return get


def random_case(trainer, count, seed=0):
    rng, setting, shape = np.random.default_rng(seed), trainer.setting, trainer.shape
    samples = quantise(rng.uniform(-1, 1, (count, shape.inputs + shape.outputs)), setting.fraction_bits)
    return samples, initial_state(rng.uniform(-1, 1, shape.weights), setting)


@pytest.mark.parametrize("name", BUILDS)
@pytest.mark.parametrize("count", [1, 5, 13, 32])
def test_a_run_that_does_not_converge_stops_at_its_limit(build, name, count):
    samples, start = random_case(build(name), count)
    trained = build(name).train(samples, start, NEVER, 20, stall_seed=count)
    assert (trained.outcome.state.epoch, trained.outcome.converged, trained.interrupted) == (20, False, False)
    assert not np.array_equal(trained.outcome.state.weights, start.weights)


@pytest.mark.parametrize("name", BUILDS)
def test_training_resumes_exactly_after_an_interrupt(build, name):
    trainer = build(name)
    samples, start = random_case(trainer, 13)
    unbroken = trainer.train(samples, start, NEVER, 60)
    broken = trainer.train(samples, start, NEVER, 60, interrupt_after=unbroken.cycles // 3)
    assert broken.interrupted and 0 < broken.outcome.state.epoch < 60
    resumed = trainer.train(samples, broken.outcome.state, NEVER, 60, stall_seed=1)
    assert np.array_equal(resumed.outcome.state.weights, unbroken.outcome.state.weights)


@pytest.mark.parametrize("name", BUILDS)
def test_arithmetic_saturates_at_the_extremes(build, name):
    trainer = build(name)
    setting, weights = trainer.setting, trainer.shape.weights
    top, two = 1 << setting.state_bits - 1, 2 << setting.fraction_bits
    for seed in range(8):
        rng = np.random.default_rng(seed)
        samples = rng.choice([-two, 0, 1, two - 1], (9, trainer.shape.inputs + trainer.shape.outputs))
        values = rng.choice([-top, 0, top - 1], (2, weights))
        start = State(values[0], values[1] * bool(setting.momentum_shift))
        state = trainer.train(samples, start, NEVER, 1).outcome.state
        if setting.limit_shift:  # a weight that wrapped would have crossed its whole range
            assert np.abs(state.weights - start.weights).max() <= 1 << setting.step_bits - 1


@pytest.mark.parametrize("criterion", [Criterion(half_sse=0.01), Criterion(max_error=0.01)])
def test_sine_is_learnt_as_in_floating_point(build, criterion):
    problem = paper_problem("sin")
    rows, start = problem.scaled(problem.training), problem.initial_weights(100)
    trained = build("fast").train(quantise(rows, 14), initial_state(start, FAST), criterion, 3000)
    assert trained.outcome.converged
    assert trained.cycles < (trained.outcome.state.epoch + 10) * (31 + 26)  # samples overlap
    first, second = np.split(trained.outcome.state.weights / 2**26, [12])
    errors = (
        np.clip(np.tanh(rows[:, :1] * first[::2] + first[1::2]) @ second[:6] + second[6], -1, 1) - rows[:, 1]
    )
    assert errors @ errors / 2 < 0.0105 and np.abs(errors).max() < (criterion.max_error or 1) + 0.001
    name = "half_sse" if criterion.half_sse else "max_error"
    software = train_in_software(problem, FAST, name, 0.01, 100, 3000)
    assert software.epochs == pytest.approx(trained.outcome.state.epoch, rel=0.25)


def test_the_synthesised_netlist_trains_alike(tmp_path):
    shape = Shape(2, 1, 1)
    netlist = netlist_design(
        write_design(tmp_path / "rtl", FAST, shape, 8), load_device("xc7z020"), tmp_path / "net"
    )
    trainer = Trainer(build_simulator(netlist, tmp_path, optimise=False), FAST, shape)
    assert trainer.train(*random_case(trainer, 7), NEVER, 30).outcome.state.epoch == 30


def test_a_difference_from_the_model_is_named(build):
    wrong = replace(build("paper"), setting=PAPER.model_copy(update={"rate_shift": 5}))
    with pytest.raises(GatewrightError, match=r"differs from the reference without stalls: weights at \[0\]"):
        wrong.train(*random_case(wrong, 5), NEVER, 3)


@pytest.mark.parametrize("values", [0, 3, 2 * 33])
def test_no_samples_half_a_sample_or_too_many_are_refused(build, values):
    program = [Write(REGISTERS["SAMPLE"], 1)] * values + [
        Write(REGISTERS["CONTROL"], REGISTERS["CONTROL_START"]),
        WaitInterrupt(),
    ]
    program += [
        Read(REGISTERS["STATUS"]),
        Write(REGISTERS["CONTROL"], REGISTERS["CONTROL_FORGET"]),
        Read(REGISTERS["STATUS"]),
        Read(REGISTERS["SAMPLE"]),
    ]
    assert build("fast").simulator.run(lite=program).reads == [
        REGISTERS["STATUS_DONE"] | REGISTERS["STATUS_REFUSED"],
        0,
        0,
    ]


def test_a_bus_error_is_flagged_and_does_not_hang(build):
    program = [Write(REGISTERS["SAMPLE"], 1)] * 3 + [
        Write(REGISTERS["BASE"], 4096),
        Write(REGISTERS["CONTROL"], REGISTERS["CONTROL_START"]),
    ]
    run = build("baseline").simulator.run(
        lite=[*program, WaitInterrupt(), Read(REGISTERS["STATUS"])], dram=Dram(np.zeros(8))
    )
    assert REGISTERS["STATUS_BUS_ERROR"] & run.reads[0]


def test_the_fine_tanh_is_accurate_and_small(tmp_path):
    unit = measure_tanh(FAST, tmp_path)
    total = unit.synthesis.total
    assert unit.codes == 1 << 18 and unit.max_error <= 0.0005
    assert total.lut <= 440 and total.bram36 == 0 and unit.synthesis.cells["MISTRAL_MUL18X18"] == 1


def test_five_pieces_keep_the_papers_bound():
    codes = np.arange(-8 << 12, 8 << 12)
    assert np.abs(reference.activate(PAPER, codes) / 4096 - np.tanh(codes / 4096)).max() < 0.01


@pytest.mark.fast
def test_the_registers_lie_where_released_designs_have_them():
    names = "CONTROL SAMPLE WEIGHT VELOCITY ROTATE EPOCH EPOCH_LIMIT SQUARED_LIMIT"
    assert [REGISTERS[name] for name in names.split()] == list(range(0, 0x20, 4))
    assert [REGISTERS[name] for name in ("STATUS", "LARGEST_LIMIT", "BASE", "SQUARED", "LARGEST")] == [
        0,
        0x24,
        0x28,
        0x2C,
        0x80,
    ]
