"""The RTL against the fixed-point model. `Rig.run` fails on any differing bit, stalled or not."""

import math

import numpy as np
import pytest

from gatewright.blocks.isp import design, host
from gatewright.blocks.isp.host import Rig
from gatewright.blocks.isp.pixels import is_valid
from gatewright.blocks.isp.recording import Recording
from gatewright.blocks.isp.registers import REGISTERS, compile_registers
from gatewright.eda.simulate import Deadlock, Dram, Read, Write
from gatewright.errors import GatewrightError
from gatewright.papers.isp import camera, studies
from gatewright.paths import cache_dir

# As documented, so that a change to the register map shows.
CONTROL, STATUS, FRAMING_ERROR, MEMORY_ERROR = 0, 4, 2, 4


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    return Rig.load(
        design.write_design(tmp_path_factory.mktemp("isp") / "rtl").folder, cache_dir() / "isp", 75
    )


def random_sensor(make_sensor, random, count):
    """Settings from all over their ranges."""
    phases, base = int(random.integers(3, 5)), float(random.choice([2.3, 5, 20]))
    mhz = (
        base * random.choice(np.arange(1, random.choice([9, int(500 / base)])), count, replace=False)
    ).tolist()
    order = [(f, 360 * step // phases) for f in mhz for step in range(phases)]
    frequencies = [
        {
            "mhz": f,
            "contrast": random.uniform(0.3, 1),
            "offset_rad": random.uniform(-9, 9),
            "drift_rad_per_kelvin": random.uniform(-0.19, 0.19),
            "cyclic": [
                {"order": int(random.integers(1, 17)), "amplitude_rad": 0.3, "phase_rad": random.random()}
            ],
        }
        for f in mhz
    ]
    return make_sensor(
        *random.integers(3, 50, 2).tolist(),
        phases=phases,
        frequencies=frequencies,
        order=random.permutation(order).tolist(),
        pattern="pattern.npy",
        temperature_celsius=random.uniform(-60, 150),
        noise={"electrons_per_code": 10 ** random.uniform(-1, 2), "read_codes": random.choice([0, 2, 100])},
        processing={
            "saturation_code": int(random.integers(4095, 4097)),
            "ambiguity_limit": random.choice([0.45, 0.5]),
            "smoothing_mm": random.choice([0, 60, 255]),
            "flying_jump_mm": random.choice([0, 300, 16000]),
            "flying_jump_share": random.uniform(0, 0.99),
            "confident_amplitude": random.choice([4, 2048]),
            "multipath_floor_rad": random.choice([0, 1]),
        },
        buffering={
            "layout": str(random.choice(["planar", "interleaved"])),
            "chunk_pixels": 32 * int(random.choice([1, 3, 17, 64])),
            "frames": int(random.integers(1, 4)),
            "base_address": 4096 * int(random.integers(0, 2**19)),
        },
    )


@pytest.mark.parametrize("seed", range(24))
def test_random_settings_and_extreme_samples_match_the_model(rig, make_sensor, seed):
    random = np.random.default_rng(seed)
    sensor = random_sensor(make_sensor, random, 1 + seed % 6)
    shape = (sensor.height, sensor.width)
    if seed % 4 == 3:
        size = (4, len(sensor.frequencies), *shape)
        frames = random.choice([0, 20, 4095], size) * np.exp(1j * random.uniform(0, math.tau, size))
    else:
        frames = random.integers(0, 4096, (4, sensor.planes, *shape)).astype(np.uint16)
        frames[1] = 4095 * (frames[1] > 2047)
    # A flat frame leaves only the pattern, whose steps are small enough for the smoothing to act on.
    frames[2] = frames[0, :, :1, :1]
    pattern = random.uniform(-1, 1, shape) * min(511, sensor.range_mm - 1)
    pixels, _ = rig.run(Recording(sensor, frames, pattern))
    assert pixels["intensity"].any()


@pytest.mark.parametrize("size", [(3, 3), (2048, 3), (3, 2048), (2047, 33)])
def test_the_smallest_and_longest_sides(rig, make_sensor, ideal, size):
    truth = np.random.default_rng(0).normal(5000, 8, size[::-1])
    recording = ideal(make_sensor(*size), truth)
    pixels, _ = rig.run(
        Recording(recording.sensor, recording.frames.repeat(60 if size == (3, 3) else 1, axis=0))
    )
    assert is_valid(pixels["flags"]).all() and np.abs(pixels["distance"] - truth).max() < 40


@pytest.mark.parametrize("layout", ["interleaved", "planar"])
def test_two_frequencies_cross_dram_packed_at_a_pixel_a_cycle(rig, make_sensor, layout):
    sensor = make_sensor(640, 64, buffering={"layout": layout})
    _, timing = rig.run(camera.record(sensor, camera.motorcycle(sensor, 0), 3, seed=0))
    assert timing.cycles_per_frame == 641 * 65
    assert timing.written_bytes_per_frame == 8 * 1.5 * sensor.pixels
    assert timing.read_bytes_per_frame == 9 * 1.5 * sensor.pixels


def test_six_frequencies_take_a_pixel_a_cycle(rig, make_sensor):
    speed = studies.arithmetic_speed(rig, make_sensor(frequencies=[100, 80, 60, 120, 50, 15]), 3, seed=0)
    assert speed.cycles_per_frame == 41 * 31


def test_a_mismatch_names_the_pixel(rig, make_sensor, ideal, monkeypatch):
    recording = ideal(make_sensor(), 3000.0)
    expected = host.process_fixed(recording)
    expected["y"][0, 4, 7] += 1
    monkeypatch.setattr(host, "process_fixed", lambda _: expected)
    with pytest.raises(GatewrightError, match="y at frame 0, row 4, column 7 is"):
        rig.run(recording)


def test_the_status_reports_and_clears_faults(rig, make_sensor, ideal):
    recording = ideal(make_sensor(), 3000.0)
    registers, beats = compile_registers(recording.sensor), host.raw_beats(recording.frames)

    def status(memory_bytes, lite):
        after = [Read(STATUS), Write(STATUS, FRAMING_ERROR | MEMORY_ERROR), Read(STATUS)]
        streams, dram = (
            ({host.RAW: beats}, {host.POINTS: 1200}),
            Dram(np.zeros(memory_bytes, np.uint8)),
        )
        return rig.simulator.run(*streams, lite=lite, lite_after=after, dram=dram, idle_limit=2000).reads

    start = host.setup(registers, raw=True)
    assert status(4096, start) == [MEMORY_ERROR, 0]
    beats.last[5] = True
    assert status(1 << 20, start) == [FRAMING_ERROR, 0]
    with pytest.raises(Deadlock, match=r"s_axis_raw is blocked .* after 0 beats"):
        status(1 << 20, start[:-1])
    with pytest.raises(GatewrightError, match="refused to write"):
        status(1 << 20, [Write(CONTROL, 1, strobe=1)])


def test_the_comparison_with_captures_sees_bias_and_wrong_wraps(rig, make_sensor):
    sensor = make_sensor(frequencies=[40, 70])
    truth = np.linspace(500, 9000, 1200).reshape(1, 30, 40)
    phasors = np.stack([900 * np.exp(1j * math.tau * truth / f.wrap_mm) for f in sensor.frequencies], axis=1)
    theirs = truth - 3
    theirs[0, :3] += 4000
    rows, _ = studies.compare_captures(rig, Recording(sensor, phasors), theirs, ["ramp"])
    assert rows[-1]["wraps_agree_percent"] == pytest.approx(90)
    assert [rows[-1]["bias_mm"], rows[-1]["median_difference_mm"]] == pytest.approx([3, 3], abs=0.25)


@pytest.mark.fast
def test_the_registers_keep_their_addresses():
    names = ["WIDTH", "WARMING", "PIXELS", "SLOTS", "LANE_OFFSET", "CYCLIC", "RAYS"]
    assert [REGISTERS[name] for name in names] == [0x80, 0x94, 0x100, 0x180, 0x200, 0x2000, 0x20000]
