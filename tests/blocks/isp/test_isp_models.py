"""The float and fixed-point models against known scenes, a brute-force search and each other."""

import itertools
import math

import numpy as np
import pytest

from gatewright.blocks.isp.cascade import plan_cascade
from gatewright.blocks.isp.floating import FloatIsp
from gatewright.blocks.isp.lens import unit_rays
from gatewright.blocks.isp.pixels import INTENSITY_PER_CODE, Flag, is_valid
from gatewright.blocks.isp.process import Agreement
from gatewright.blocks.isp.recording import Recording
from gatewright.blocks.isp.reference import cordic, process_fixed
from gatewright.blocks.isp.sensor import Lens
from gatewright.errors import GatewrightError
from gatewright.papers.isp import camera

SIX = [100, 80, 60, 120, 50, 15]
LENS = {
    "fx": 150,
    "fy": 155,
    "cx": 83,
    "cy": 58,
    "k1": -0.2,
    "k2": 0.05,
    "k3": 0.01,
    "p1": 0.002,
    "p2": -0.003,
}


@pytest.fixture(params=["float", "fixed"])
def isp(request):
    if request.param == "fixed":
        return lambda recording: process_fixed(recording)[0]
    return lambda recording: FloatIsp(recording).process(recording.frames[0])


def flagged(result, flag):
    return result["flags"] & int(flag) > 0


@pytest.mark.fast
def test_cordic_gives_phase_and_amplitude_round_the_circle():
    phasors = np.outer([600, 20_000, 131_000], np.exp(1j * np.linspace(0, math.tau, 1001)))
    i, q = np.rint(phasors.real).astype(int), np.rint(phasors.imag).astype(int)
    phase, amplitude = cordic(i, q)
    error = np.abs(np.angle(np.exp(1j * math.tau * phase / 2**16) / (i + 1j * q)))
    assert error[0].max() < 2e-3 and error[1:].max() < 2e-4
    np.testing.assert_allclose(amplitude, np.abs(phasors) * 1.64676 / 8, atol=1.5)


@pytest.mark.parametrize("phases", [3, 4])
@pytest.mark.parametrize("frequencies", [[60], [40, 70], [16, 80, 120], [189, 198, 54], [2.5, 100], SIX])
@pytest.mark.fast
def test_every_distance_in_range_comes_back(isp, make_sensor, ideal, phases, frequencies):
    sensor = make_sensor(phases=phases, frequencies=frequencies, order="by_phase")
    truth = np.linspace(20, sensor.range_mm - 20, sensor.pixels).reshape(30, 40)
    result = isp(ideal(sensor, truth).unfiltered())
    assert not result["flags"].any()
    np.testing.assert_allclose(result["distance"], truth, atol=1)
    np.testing.assert_allclose(result["intensity"] / INTENSITY_PER_CODE, 1500, atol=1)


@pytest.mark.fast
def test_the_cascade_finds_the_wraps_and_mean_that_a_search_finds(isp, make_sensor):
    mhz, contrast = np.array([40, 70, 100]), np.array([1, 0.8, 0.5])
    sensor = make_sensor(frequencies=[{"mhz": f, "contrast": c} for f, c in zip(mhz, contrast, strict=True)])
    random, wrap_mm = np.random.default_rng(0), (149_896.229 / mhz)[:, None, None]
    turns = (random.uniform(300, 14_500, (30, 40)) / wrap_mm + random.normal(0, 0.006, (3, 30, 40))) % 1
    wraps = np.array(list(itertools.product(range(-1, 5), range(-1, 8), range(-1, 11))))
    candidates = (wraps[:, :, None, None] + turns) * wrap_mm
    means = np.average(candidates, axis=1, weights=(mhz * contrast) ** 2)
    spread = np.average((candidates - means[:, None]) ** 2, axis=1, weights=(mhz * contrast) ** 2)
    best = np.take_along_axis(means, spread.argmin(axis=0)[None], axis=0)[0] % sensor.range_mm
    result = isp(Recording(sensor, 1000 * np.exp(1j * math.tau * turns)[None]).unfiltered())
    np.testing.assert_allclose(result["distance"], best, atol=0.9)


@pytest.mark.fast
def test_the_cascade_avoids_a_first_merge_of_close_frequencies(make_sensor):
    cascade = plan_cascade(make_sensor(frequencies=[100, 95, 20]))
    assert set(cascade.order[:2]) == {0, 2}


@pytest.mark.parametrize("phases", [3, 4])
def test_each_calibration_term_is_needed_and_together_they_leave_noise(isp, make_sensor, phases):
    sensor = make_sensor(
        phases=phases, temperature_celsius=50, noise={"electrons_per_code": 1000, "read_codes": 0}
    )
    truth = np.linspace(1000, 6000, sensor.pixels).reshape(30, 40)
    scene = camera.Scene(truth, np.full_like(truth, 1200), 0 * truth, 0 * truth)
    recording = camera.record(sensor, scene, 1, seed=0).unfiltered()

    def error(variant):
        return np.sqrt(np.mean((isp(variant)["distance"] - truth) ** 2))

    assert error(recording) < 0.5
    assert error(Recording(recording.sensor, recording.frames)) > 10
    for term in ({"offset_rad": 0}, {"cyclic": []}, {"drift_rad_per_kelvin": 0}):
        frequencies = [f.model_copy(update=term) for f in recording.sensor.frequencies]
        assert error(recording.with_settings(frequencies=frequencies)) > 2, term


@pytest.mark.fast
def test_bad_pixels_are_flagged_and_blank(isp, make_sensor, ideal):
    sensor = make_sensor(processing={"nearest_mm": 300, "farthest_mm": 6000})
    truth, amplitude = np.full((30, 40), 2000.0), np.full((30, 40), 1000.0)
    amplitude[1, 1], amplitude[1, 5], truth[1, 9], truth[1, 13] = 3000, 8, 200, 6500
    recording = ideal(sensor, truth, amplitude)
    # Half of the 375 mm between candidates, at one frequency only.
    recording.frames[0, 4:, 1, 17] = ideal(sensor, truth + 187).frames[0, 4:, 1, 17]
    result = isp(recording)
    reasons = {
        1: Flag.SATURATED,
        5: Flag.DARK,
        9: Flag.OUT_OF_RANGE,
        13: Flag.OUT_OF_RANGE,
        17: Flag.AMBIGUOUS,
    }
    valid = is_valid(result["flags"])
    assert np.argwhere(~valid).tolist() == [[1, column] for column in reasons]
    assert all(flagged(result, flag)[1, column] for column, flag in reasons.items())
    assert not any(result[name][~valid].any() for name in ("distance", "confidence", "x", "y", "z"))
    np.testing.assert_allclose(result["distance"][valid], 2000, atol=1)
    assert result["confidence"][valid].min() > 250


def test_multipath_is_found_at_the_stated_false_alarm_rate(isp, make_sensor):
    processing = {"multipath_false_alarms": 0.02, "multipath_floor_rad": 0}
    sensor = make_sensor(160, 120, frequencies=[100, 80, 60, 120], processing=processing)
    truth = np.linspace(1000, 6000, sensor.pixels).reshape(120, 160)
    second = np.broadcast_to(np.arange(160) < 40, truth.shape)
    scene = camera.Scene(truth, np.full_like(truth, 400), 0.25 * second, np.full_like(truth, 900))
    found = flagged(isp(camera.record(sensor, scene, 1, seed=0)), Flag.MULTIPATH)
    assert found[second].mean() > 0.99
    assert 0.012 < found[~second].mean() < 0.03


@pytest.mark.fast
def test_filters_drop_flying_pixels_and_smooth_without_moving_the_edge(isp, make_sensor, ideal):
    truth = np.tile(np.where(np.arange(40) < 20, 1000.0, 2000.0), (30, 1))
    noisy = truth + np.random.default_rng(0).normal(0, 5, truth.shape)
    noisy[:15, 20] = 1500
    result = isp(ideal(make_sensor(), noisy))
    flying = flagged(result, Flag.FLYING)
    assert np.argwhere(flying).tolist() == [[row, 20] for row in range(15)]
    error = (result["distance"] - truth)[~flying]
    assert error.std() < 2.5 and np.abs(error).max() < 12


def test_points_project_back_onto_their_pixels(isp, make_sensor, ideal):
    result = isp(ideal(make_sensor(160, 120, lens=LENS), 7000.0))
    x, y = result["x"] / result["z"], result["y"] / result["z"]
    lens, r2 = Lens(**LENS), x * x + y * y
    radial = 1 + lens.k1 * r2 + lens.k2 * r2**2 + lens.k3 * r2**3
    column = lens.fx * (x * radial + 2 * lens.p1 * x * y + lens.p2 * (r2 + 2 * x * x)) + lens.cx
    row = lens.fy * (y * radial + 2 * lens.p2 * x * y + lens.p1 * (r2 + 2 * y * y)) + lens.cy
    np.testing.assert_allclose([row, column], np.indices((120, 160)), atol=0.04)
    np.testing.assert_allclose(result["z"] * np.sqrt(1 + r2), 7000, atol=1.5)


@pytest.mark.fast
def test_a_lens_that_folds_back_is_refused():
    with pytest.raises(GatewrightError, match="cannot be inverted"):
        unit_rays(Lens(fx=50, fy=50, cx=80, cy=60, k1=-0.5), np.arange(160), np.arange(120))


@pytest.mark.parametrize(("phases", "frequencies"), [(4, [80, 100]), (3, SIX), (4, [100])])
def test_fixed_point_stays_within_half_a_millimetre_on_a_real_scene(make_sensor, phases, frequencies):
    sensor = make_sensor(160, 120, phases=phases, frequencies=frequencies, lens=LENS, temperature_celsius=-5)
    recording = camera.record(sensor, camera.motorcycle(sensor, 1), 1, seed=1, blur_pixels=0.5)
    agreement = Agreement()
    agreement.add(process_fixed(recording)[0], FloatIsp(recording).process(recording.frames[0]))
    summary = agreement.summary()
    assert summary["valid_percent"] > 80 and summary["same_flags_percent"] > 99.5
    assert 0.25 < summary["fixed_point_rms_mm"] < 0.5 and summary["point_rms_mm"] < 0.8
    assert summary["confidence_rms"] < 1
