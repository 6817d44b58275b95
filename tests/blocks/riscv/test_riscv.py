import re

import numpy as np
import pytest
import yaml

from gatewright.blocks.riscv import hodgkin_huxley as hh
from gatewright.blocks.riscv.firmware import build_program, included_files
from gatewright.blocks.riscv.hardware import load_operations, run_program, write_design
from gatewright.blocks.riscv.native import run_native, updates
from gatewright.eda import ibex
from gatewright.eda.simulate import Beats, Poll, Read, build_simulator
from gatewright.errors import GatewrightError
from gatewright.papers.riscv.studies import currents, try_neuron
from gatewright.paths import ROOT


@pytest.fixture(scope="module")
def simulator(tmp_path_factory):
    folder = tmp_path_factory.mktemp("my unit")
    return build_simulator(write_design(folder / "rtl"), folder / "simulator", optimise=False)


def neuron_file(folder, update):
    (folder / "my neuron.c").write_text(
        '#include "neuron.h"\ntypedef struct { int8_t a; int16_t b; int32_t c[9]; } Neuron;\n'
        "static void rest(Neuron *n) { *n = (Neuron){0}; }\n"
        f"static Result update(Neuron *n, int32_t x) {{ {update} }}\n"
    )
    return folder / "my neuron.c"


def test_lif_follows_its_formula_through_stalls_and_fresh_starts(simulator):
    random = np.random.default_rng(1)
    rows = updates(random.integers(0, 300, 3000), random.integers(-50, 200, 3000), random.random(3000) < 0.1)
    program = build_program("lif", 300, {"THRESHOLD": 300, "LEAK_SHIFT": 2})
    (spikes, potentials), _ = run_program(simulator, program, rows, stall_seed=3)
    state, expected = [0] * 300, []
    for number, value, fresh in rows.tolist():
        charged = value + (0 if fresh else state[number] - state[number] // 4)
        state[number] = charged * (charged < 300)
        expected.append((charged >= 300, state[number]))
    assert list(zip(spikes, potentials, strict=True)) == expected and spikes.any()


def test_the_float_solution_has_the_textbook_figures():
    assert hh.resting_gates() == pytest.approx([0.0529, 0.5961, 0.3177], abs=1e-4)
    assert np.diff(hh.spike_times(hh.solve(np.full(1600, 10.0))))[-1] == pytest.approx(14.64, abs=0.02)


@pytest.mark.parametrize("case", ["step of 2", "step of 10", "release from -8", "noise"])
def test_hodgkin_huxley_on_the_rtl_follows_the_float_solution(simulator, case):
    current = currents(30)[case]
    rows = updates(0, current * hh.INPUT_PER_MICROAMPERE, False)
    (spikes, potentials), _ = run_program(simulator, build_program("hodgkin_huxley", 1), rows)
    fixed, exact = potentials / hh.POTENTIAL_PER_MV, hh.solve(current)
    assert spikes.sum() == len(hh.spike_times(exact))
    assert hh.spike_times(fixed) == pytest.approx(hh.spike_times(exact), abs=0.02)
    assert np.median(abs(fixed - exact)) < 0.02


def test_hodgkin_huxley_stays_sound_under_any_input():
    inputs = np.random.default_rng(0).choice([-(2**31), 2**31 - 1, 0], 200).repeat(100)
    _, potentials = run_native("hodgkin_huxley", {"INPUT_GAIN": 3}, 0, np.append(inputs, [0] * 4000))
    millivolts = potentials / hh.POTENTIAL_PER_MV
    assert millivolts.min() == -128 and millivolts.max() < 80 and abs(millivolts[-1] + 65) < 0.01


def test_the_documented_neuron_runs(simulator, tmp_path):
    source, config = re.findall(
        r"```(?:c|yaml)\n(.*?)```", (ROOT / "docs/papers/riscv.md").read_text(), re.DOTALL
    )
    (tmp_path / "adaptive.c").write_text(source)
    defines = yaml.safe_load(config)["riscv"]["neurons"]["adaptive"]["defines"]
    np.save(tmp_path / "x.npy", np.full((60, 2), 1000.0))
    try_neuron(simulator, tmp_path / "out", str(tmp_path / "adaptive.c"), defines, str(tmp_path / "x.npy"))
    intervals = np.diff(np.flatnonzero(np.load(tmp_path / "out/spikes.npy")[:, 1]))
    assert intervals[-1] > intervals[0]


def test_bytes_division_and_globals_match_the_workstation(simulator, tmp_path):
    update = """static int seen, base = 7; n->a += x; n->b -= x / ++base; n->c[seen++ % 9] ^= x;
        return (Result){n->a < 0, n->b % 100 + n->c[x & 7]};"""
    try_neuron(simulator, tmp_path / "out", str(neuron_file(tmp_path, update)))
    assert 0.4 < np.load(tmp_path / "out/spikes.npy").mean() < 0.6


@pytest.mark.parametrize(
    ("update", "message"),
    [
        ("return y;", "undeclared identifier 'y'"),
        ("return (Result){0, x * 0.3f};", "no C library, floating point"),
        ("static volatile int big[4000]; return (Result){0, big[x]};", "more `data_words`"),
        ("return (Result){0, sizeof(long)};", "another result on the unit"),
        ("volatile int d[400]; return (Result){0, d[x & 1] = x};", "stopped after 0 updates"),
        ("return (Result){0, *(volatile int *)8};", "crashed or hung"),
    ],
)
def test_a_faulty_neuron_is_explained_and_writes_nothing(simulator, tmp_path, update, message):
    with pytest.raises(GatewrightError, match=message):
        try_neuron(simulator, tmp_path / "out", str(neuron_file(tmp_path, update)))
    assert not (tmp_path / "out").exists()


def test_an_unknown_neuron_faults_until_the_next_load(simulator):
    loads = load_operations(build_program("lif", 4))
    fifth = Beats(np.array([[0, 0, 0, 0, 4, 0, 0]], np.uint8))
    run = simulator.run(
        {"s_axis": fifth}, lite=[*loads, Read(0)], lite_after=[Poll(0, 1, 1), *loads, Read(0)]
    )
    assert run.reads == [0, 0] and run.beats["m_axis"] == 0


@pytest.mark.fast
def test_a_neuron_depends_on_what_it_includes_from_other_folders(tmp_path):
    (tmp_path / "lib").mkdir()
    texts = {"mine.c": '#include "lib/a.h"', "lib/a.h": '#include "b.inc"', "lib/b.inc": '#include "a.h"'}
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    assert included_files(tmp_path / "mine.c") == [tmp_path / name for name in texts]


@pytest.mark.fast
def test_a_patch_that_does_not_fit_ibex_is_refused(monkeypatch):
    monkeypatch.setattr(ibex, "_PATCH", [("posedge clk_i", "posedge clk", 1)])
    with pytest.raises(GatewrightError, match="patch expects 1"):
        ibex.ibex_files()
