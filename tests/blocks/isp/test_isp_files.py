"""Users' frames and sensor descriptions in; images and clouds out."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image
from scipy.io import savemat

from gatewright import cli
from gatewright.blocks.isp import process
from gatewright.blocks.isp.recording import load_recording
from gatewright.blocks.isp.sensor import load_sensor
from gatewright.errors import GatewrightError
from gatewright.papers.isp.studies import load_captures
from gatewright.paths import ROOT

FRAMES = np.random.default_rng(0).integers(0, 4096, (2, 8, 6, 10)).astype(np.uint16)
SENSOR = {"width": 10, "height": 6, "phases": 4, "frequencies": [80, 100]}
SENSOR["lens"] = {"fx": 10, "fy": 10, "cx": 5, "cy": 3}


@pytest.fixture
def load(tmp_path):
    def load(frames=FRAMES, **settings):
        (tmp_path / "sensor.yaml").write_text(yaml.safe_dump(SENSOR | settings))
        with (tmp_path / "frames").open("wb") as file:
            if isinstance(frames, bytes):
                file.write(frames)
            elif isinstance(frames, dict):
                np.savez(file, **frames)
            else:
                np.save(file, frames)
        return load_recording(tmp_path / "frames", tmp_path / "sensor.yaml")

    return load


@pytest.mark.parametrize(
    "frames",
    [
        FRAMES.astype(">i4"),
        FRAMES.astype(np.float32),
        np.asfortranarray(FRAMES),
        FRAMES.reshape(2, 2, 4, 6, 10),
        {"arr_0": FRAMES},
        {"frames": FRAMES, "notes": np.zeros(3), "frequencies_mhz": [80, 100]},
    ],
)
@pytest.mark.fast
def test_frames_load_however_they_were_saved(load, frames):
    np.testing.assert_array_equal(load(frames).frames, FRAMES)


@pytest.mark.parametrize("frame", [FRAMES[0], FRAMES[0].reshape(2, 4, 6, 10)])
@pytest.mark.fast
def test_a_single_frame_needs_no_axis_of_its_own(load, frame):
    np.testing.assert_array_equal(load(frame).frames, FRAMES[:1])


@pytest.mark.parametrize(
    ("frames", "settings", "message"),
    [
        (FRAMES.swapaxes(2, 3), {}, "6 high and 10 wide"),
        (FRAMES, {"frequencies": [60, 80, 100]}, "3 frequencies of 4 phases, which need 12 phase frames"),
        (FRAMES.reshape(2, 4, 2, 6, 10), {}, "need 8 phase frames"),
        (FRAMES[:0], {}, "need 8 phase frames"),
        ({"frames": FRAMES, "frequencies_mhz": [40, 70]}, {}, "taken at [40, 70] MHz"),
        ({"a": FRAMES, "b": FRAMES}, {}, "Name the one to use 'frames'"),
        (FRAMES << 4, {}, "shift left-aligned"),
        (FRAMES.astype(int) - 2048, {}, "Add 2048"),
        (FRAMES / 4095, {}, "fractions or NaN"),
        (FRAMES[:, :2] * 9j, {}, "Scale them"),
        (np.array([{}]), {}, "Python objects"),
        (b"1,2,3\n", {}, "Save arrays of numbers"),
        (b"", {}, "Save arrays of numbers"),
        (FRAMES, {"frequencies": [80, 80]}, "repeat one"),
        (FRAMES, {"frequencies": [80, 81]}, "common divisor of only 1 MHz"),
        (FRAMES, {"frequencies": [10, 20, 30, 40, 50, 60, 70]}, "at most 6 items"),
        (FRAMES, {"frequencies": [80e6, 100e6]}, "frequencies.0.mhz"),
        (FRAMES, {"order": [[80, 0], [80, 90], [70, 0]]}, "order must name each of 80, 100 MHz"),
        (FRAMES, {"phases": 5}, "`phases` is wrong: Input should be less than or equal to 4"),
        (FRAMES, {"width": 4000}, "`width` is wrong: Input should be less than or equal to 2048"),
        (FRAMES, {"procesing": {}}, "procesing"),
        (FRAMES, {"format": 2}, "format"),
        (FRAMES, {"pattern": "absent.npy"}, "absent.npy: [Errno 2] No such file"),
        (FRAMES, {"pattern": "frames"}, "not the sensor's (6, 10)"),
    ],
)
@pytest.mark.fast
def test_a_mistake_is_named(load, frames, settings, message):
    with pytest.raises(GatewrightError, match=re.escape(message)):
        load(frames, **settings)


@pytest.mark.parametrize("value", [np.nan, 600.0])
@pytest.mark.fast
def test_a_pattern_beyond_its_register_is_refused(load, tmp_path, value):
    np.save(tmp_path / "pattern.npy", np.full((6, 10), value))
    with pytest.raises(GatewrightError, match="within 511 mm"):
        load(pattern="pattern.npy")


@pytest.mark.fast
def test_bundled_and_documented_sensors_load_and_survive_saving(tmp_path):
    (example,) = re.findall(
        r"```yaml\n(format: 1.*?)```", (ROOT / "docs/papers/isp.md").read_text(), re.DOTALL
    )
    (tmp_path / "example.yaml").write_text(example)
    for path in [tmp_path / "example.yaml", *(ROOT / "config/sensors").glob("*.yaml")]:
        sensor = load_sensor(path)
        (tmp_path / "saved.yaml").write_text(sensor.to_yaml())
        assert load_sensor(tmp_path / "saved.yaml") == sensor


@pytest.mark.fast
def test_captures_become_phasors_and_nan_becomes_dark(tmp_path):
    pair = np.empty((5, 240, 640))
    pair[:, :, :320] = np.array([1, 0.5, 0.5, 0, 0.4])[:, None, None]
    pair[:, :, 320:], pair[0, 0, 0] = 0.25, np.nan
    savemat(tmp_path / "a.mat", {"im_pair": pair})
    recording, theirs = load_captures([tmp_path / "a.mat"], load_sensor(ROOT / "config/sensors/opt8241.yaml"))
    np.testing.assert_allclose(recording.frames[0, :, 0, :2], [[0, 819], [-819j, -819j]])
    assert (theirs == 2500).all()


def test_the_command_writes_images_and_a_cloud_and_spares_other_files(
    tmp_path, make_sensor, ideal, capsys, monkeypatch
):
    sensor = make_sensor()
    frames = ideal(sensor, 3000.0).frames.repeat(2, axis=0)
    frames[1, 0, 0, :7] = 4095
    np.save(tmp_path / "frames.npy", frames)
    (tmp_path / "sensor.yaml").write_text(sensor.to_yaml())
    out = tmp_path / "the results"
    command = ["isp", str(tmp_path / "frames.npy"), "--sensor", str(tmp_path / "sensor.yaml"), "--out"]
    assert cli.main([*command, str(out)]) == 0

    depth, distance = (Image.open(out / f"{name}_0001.png") for name in ("depth", "distance"))
    assert depth.mode == "I;16" and depth.size == (40, 30)
    depth, distance = np.array(depth), np.array(distance)
    assert depth[15, 20] == 3000 and depth[0, 0] == 0 and set(np.unique(distance)) == {0, 3000}
    header, body = (out / "cloud_0001.ply").read_bytes().split(b"end_header\n")
    assert b"element vertex 1193\nproperty float x\n" in header
    xyz = np.frombuffer(body, [("xyz", "<f4", 3), ("rest", "V4")])["xyz"]
    np.testing.assert_allclose(np.linalg.norm(xyz, axis=1), 3, atol=0.002)
    np.testing.assert_allclose(xyz[:, 2] * 1000, depth[depth > 0], atol=0.01)

    np.save(tmp_path / "frames.npy", frames[0])
    (out / "cloud_0001_cleaned.ply").write_text("mine")
    monkeypatch.chdir(out)
    write_frame = process.write_frame

    def save_meanwhile(*arguments):
        (out / "notes.txt").write_text("mine")
        write_frame(*arguments)

    monkeypatch.setattr(process, "write_frame", save_meanwhile)
    assert cli.main([*command, "."]) == 0
    assert [path.name for path in Path().glob("depth*")] == ["depth_0000.png"]
    assert (out / "cloud_0001_cleaned.ply").read_text() == (out / "notes.txt").read_text() == "mine"
    assert json.loads((out / "metrics.json").read_text())["frames_per_second"] is None
    (out / "depth_0000.png").write_text("retouched")
    assert cli.main([*command, "."]) == 1
    assert "depth_0000.png was changed" in capsys.readouterr().err
    assert (out / "depth_0000.png").read_text() == "retouched"
