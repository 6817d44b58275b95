import math
from dataclasses import replace

import numpy as np
import pytest
from engine_networks import lowered, many_weights, mobile, residual, unusual

from gatewright.eda.simulate import Dram, Read, Simulator, WaitInterrupt, Write
from gatewright.engine.compiler import compile_network
from gatewright.engine.hardware import Engine
from gatewright.engine.isa import INSTRUCTION_BYTES, Instruction
from gatewright.engine.model import run_model
from gatewright.engine.program import Options
from gatewright.engine.translate import translate
from gatewright.engine.verify import verify
from gatewright.errors import GatewrightError
from gatewright.runtime import driver

FULL, SMALL = Engine(), Engine(lanes=4, packing=False)


@pytest.mark.parametrize("make", [mobile, residual, unusual, many_weights])
def test_one_rtl_and_the_fast_model_are_exact_for_each_network(make, simulator_for, tmp_path):
    network, codes = lowered(make, tmp_path)
    for engine in (FULL, SMALL):
        program = compile_network(network, engine)
        found, timing = verify(simulator_for(engine), program, network, codes)
        assert timing["counters"]["array_steps"] == program.steps.total()
    assert len(np.unique(found)) > found.size / 4
    assert np.array_equal(run_model(*translate(network, 16), codes), found)


def test_each_optimisation_saves_time_and_changes_no_result(simulator_for, tmp_path):
    for option, make in (("fusion", mobile), ("prefetch", many_weights), ("reordering", many_weights)):
        network, codes = lowered(make, tmp_path, frames=1)
        fast, slow = (
            verify(simulator_for(FULL), compile_network(network, FULL, options), network, codes)[1]
            for options in (Options(), Options(**{option: False}))
        )
        assert fast["latency_cycles"] < slow["latency_cycles"]


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    network, codes = lowered(lambda: mobile(12, 12), tmp_path_factory.mktemp("small"), frames=1)
    return network, codes, compile_network(network, SMALL)


def test_a_wrong_weight_is_noticed(small, simulator_for):
    network, codes, program = small
    damaged = replace(program, image=program.image[:-1024] + bytes([1]) * 1024)
    with pytest.raises(
        GatewrightError, match="differs from the reference without stalls: the engine's output at input 0"
    ):
        verify(simulator_for(SMALL), damaged, network, codes)


def test_the_period_is_that_of_the_interrupts_and_stalls_can_be_limited(small, simulator_for, monkeypatch):
    network, codes, program = small
    runs, run = {}, Simulator.run

    def recorded(simulator, **options):
        runs[options["stall_seed"]] = run(simulator, **options)
        return runs[options["stall_seed"]]

    monkeypatch.setattr(Simulator, "run", recorded)
    _, timing = verify(simulator_for(SMALL), program, network, np.tile(codes, (3, 1)), stalled_frames=1)
    free, stalled = runs[None].interrupts, runs[1].interrupts
    assert (len(free), len(stalled), timing["frames"]) == (3, 1, 3)
    assert 0 < timing["cycles_per_frame"] - timing["latency_cycles"] < 50
    assert timing["cycles_per_frame"] == math.ceil((free[2] - free[0]) / 2)


def edited(program, opcode, **fields):
    index = next(i for i, each in enumerate(program.instructions) if each.opcode == opcode and i > 2)
    each = program.instructions[index]
    return index, replace(each, fields=each.fields | fields).encode()


FAR = {"dram.address": 2**27}
FAULTS = {
    "zeros": (lambda program: (5, bytes(INSTRUCTION_BYTES)), driver.BAD_INSTRUCTION),
    "checksum": (lambda program: (5, program.instructions[5].encode()[:-1] + b"?"), driver.BAD_INSTRUCTION),
    "opcode": (lambda program: (5, Instruction("").encode()), driver.BAD_INSTRUCTION),
    "endless wait": (
        lambda program: (5, Instruction("conv", after={"store": 9}).encode()),
        driver.BAD_INSTRUCTION,
    ),
    "weights": (lambda program: edited(program, "weights", **FAR), driver.BUS_ERROR),
    "store": (lambda program: edited(program, "store", **FAR), driver.BUS_ERROR),
    "load": (lambda program: (1, Instruction("load", FAR).encode()), driver.BUS_ERROR),
    "too few pixels": (
        lambda program: (1, Instruction("load", {"mode": 2, "scan.last_row": 40}).encode()),
        0,
    ),
    "too many pixels": (
        lambda program: (1, Instruction("load", {"mode": 2, "dram.last_beat": 99}).encode()),
        0,
    ),
}


@pytest.mark.parametrize("fault", [*FAULTS, "fetch"])
def test_a_fault_sets_its_flag_and_the_next_frame_is_right(fault, small, simulator_for):
    network, codes, program = small
    change, flag = FAULTS.get(fault, (lambda program: (0, b""), driver.BUS_ERROR))
    index, data = change(program)
    good = np.frombuffer(program.image.ljust(program.size, b"\0"), np.uint8)
    memory = np.concatenate(
        [good, good, program.input.pack(codes)[0], np.zeros(program.output.size, np.uint8)]
    )
    memory[index * INSTRUCTION_BYTES :][: len(data)] = list(data)
    source, result = 2 * program.size, len(memory) - program.output.size
    steps = []
    for base in (2**30 if fault == "fetch" else 0, program.size):
        steps += [Write(*write) for write in driver.start(base, source, result)]
        steps += [WaitInterrupt(), Read(driver.STATUS), Read(driver.INSTRUCTION)]
    steps += [Write(driver.STATUS, driver.DONE), Read(driver.STATUS), Read(driver.IDENTITY)]
    run = simulator_for(SMALL).run(lite=steps, dram=Dram.zynq(memory, 100), stall_seed=3)
    status, stopped, *after = run.reads
    assert status == driver.DONE | flag
    assert flag != driver.BAD_INSTRUCTION or stopped == index
    assert after == [driver.DONE, len(program.instructions) - 1, 0, SMALL.identity]
    assert np.array_equal(program.output.unpack(run.memory[result:]), network.compute(codes)[network.output])
