"""Event files, box files and folders of labelled recordings."""

import numpy as np
import pytest

from gatewright.data.events import make_events, read_events
from gatewright.data.events_boxes import read_boxes
from gatewright.errors import GatewrightError
from gatewright.papers.detector.folders import find_pairs, stamp
from gatewright.papers.detector.recordings import recorded_source, store_windows
from gatewright.papers.detector.settings import Recordings

pytestmark = pytest.mark.fast
SENSOR = (200, 160)
_random = np.random.default_rng(0)
EVENTS = make_events(
    np.sort(_random.choice(900_000, 3000, replace=False)),
    *(_random.integers(0, n, 3000) for n in (*SENSOR, 2)),
)
T, X, Y, P = (EVENTS[name].astype(np.int64) for name in "txyp")
PROPHESEE_BOX = [("t", "<u8"), *((name, "<f4") for name in "xywh"), ("class_id", "u1")]


def write_events(path, version=None):
    """N-MNIST, DAT and EVT 2 straight from their specifications; the others by faery."""
    if path.suffix == ".bin":
        np.stack([X, Y, P << 7 | T >> 16, T >> 8 & 255, T & 255], axis=1).astype(np.uint8).tofile(path)
    elif path.suffix == ".dat":
        words = np.stack([T, X | Y << 14 | P << 28], axis=1).astype("<u4")
        path.write_bytes(b"% Version 2\n" + bytes([version, 8]) + words.tobytes())
    elif version == "evt2":
        words = np.stack([8 << 28 | T >> 6, P << 28 | (T & 63) << 22 | X << 11 | Y], axis=1).astype("<u4")
        path.write_bytes(b"% evt 2.0\n% end\n" + words.tobytes())
    elif path.suffix == ".npy":
        np.save(path, np.stack([T, X, Y, P], axis=1))
    else:
        import faery
        from faery.file_encoder import events_to_file

        packet = np.zeros(len(T), faery.EVENTS_DTYPE)
        packet["t"], packet["x"], packet["y"], packet["on"] = T, X, Y, P
        events_to_file(np.array_split(packet, 3), path, SENSOR, version=version, zero_t0=False)
    return path


FORMS = [
    ("bin", None),
    ("dat", 0),
    ("dat", 12),
    ("raw", "evt2"),
    ("raw", "evt3"),
    ("aedat4", None),
    ("npy", None),
]


@pytest.mark.parametrize(("suffix", "version"), FORMS)
def test_every_format_gives_the_same_events(tmp_path, suffix, version):
    path = write_events(tmp_path / f"clip.{suffix}", version)
    assert np.array_equal(read_events(path.rename(tmp_path / path.name.upper()), SENSOR), EVENTS)


@pytest.mark.parametrize("kept", [0, 3, -1001])
@pytest.mark.parametrize(("suffix", "version"), FORMS)
def test_a_truncated_file_is_refused(tmp_path, suffix, version, kept):
    path = write_events(tmp_path / f"clip.{suffix}", version)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(GatewrightError, match=r"clip.*truncated"):
        read_events(path, SENSOR)


@pytest.mark.parametrize(("suffix", "version"), FORMS)
def test_a_smaller_sensor_is_refused(tmp_path, suffix, version):
    with pytest.raises(
        GatewrightError, match=r"outside the sensor of 199x160|sensor of 200x160, not 199x160"
    ):
        read_events(write_events(tmp_path / f"clip.{suffix}", version), (199, 160))


@pytest.mark.parametrize("header", [b"% evt 2.1", b"% format EVT21;height=160;width=200"])
def test_evt_2_1_is_refused_by_name(tmp_path, header):
    (tmp_path / "clip.raw").write_bytes(header + b"\n% end\n" + bytes(64))
    with pytest.raises(GatewrightError, match=r"clip\.raw is in the format EVT 2\.1"):
        read_events(tmp_path / "clip.raw", SENSOR)


def test_arrays_as_people_save_them(tmp_path):
    np.savez(tmp_path / "named.npz", Timestamp=T[::-1], x=X[::-1], y=Y[::-1], polarity=2 * P[::-1] - 1)
    np.save(tmp_path / "records.npy", np.rec.fromarrays([X, Y, P > 0, T], names="x,y,p,t"))
    np.save(tmp_path / "floats.npy", np.stack([X, Y, T, P], axis=1).astype(float))
    for name in ("named.npz", "records.npy", "floats.npy"):
        assert np.array_equal(read_events(tmp_path / name, SENSOR, "xytp"), EVENTS)
    with pytest.raises(GatewrightError, match="`columns`"):
        read_events(tmp_path / "floats.npy", SENSOR)
    np.save(tmp_path / "seconds.npy", np.stack([T / 1e6, X, Y, P], axis=1))
    with pytest.raises(GatewrightError, match="microseconds"):
        read_events(tmp_path / "seconds.npy", SENSOR)


@pytest.mark.parametrize(
    "text",
    [
        "1 0.5 0.25 0.1 0.5",
        "\ufeff\r\n1\t.5\t0.25\t1e-1\t0.5 \r\n\r\n",
        "Clip 7\nclass,x,y,w,h\n1.0, 0.5, 0.25, 0.1, 0.5\n",
        "1;0,5;0,25;0,1;0,5;\n",
    ],
)
def test_yolo_boxes_as_people_save_them(tmp_path, text):
    (tmp_path / "clip.txt").write_text(text, encoding="utf-8")
    boxes = read_boxes(tmp_path / "clip.txt", SENSOR, 2)
    assert (boxes.corners.tolist(), boxes.labels.tolist()) == ([[90, 0, 110, 80]], [1])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0 .5 .5 .1 .1\n0 .5 .5", "line 2: expected five"),
        ("person .5 .5 .1 .1\n0 .5 .5 .1 .1", "line 1: expected five"),
        ("2 .5 .5 .1 .1", "line 1: the box has a class"),
        ("0 50 50 10 10", "not pixels"),
        ("0 .5 .5 0 .1", "no area"),
        ("0 1.3 .5 .1 .1", "outside the sensor"),
    ],
)
def test_bad_yolo_boxes_are_refused(tmp_path, text, message):
    (tmp_path / "clip.txt").write_text(text)
    with pytest.raises(GatewrightError, match=message):
        read_boxes(tmp_path / "clip.txt", SENSOR, 2)


@pytest.fixture
def recordings(tmp_path):
    for split in ("Train_set", "test"):
        (tmp_path / split).mkdir()
    write_events(tmp_path / "Train_set" / "street_td.dat", 12)
    rows = [(300_000, -5, 10, 40, 30, 1), (300_000, 50, 60, 20, 20, 0), (600_000, 70, 70, 10, 10, 1)]
    np.save(tmp_path / "Train_set" / "street_bbox.npy", np.array(rows, PROPHESEE_BOX))
    write_events(tmp_path / "test" / "clip.npy")
    (tmp_path / "test" / "clip.txt").write_text("0 .5 .5 .1 .1")
    return Recordings(events=str(tmp_path), classes=["car", "person"], mirror=True)


def test_a_window_ends_with_its_boxes(recordings, tmp_path):
    store_windows(recordings, SENSOR, 50_000, tmp_path / "windows")
    source = recorded_source(recordings, SENSOR, tmp_path / "windows")
    (first, second), (clip,) = source.scenes("train"), source.scenes("test")
    assert first.boxes.tolist() == [[0, 10, 35, 40], [50, 60, 70, 80]] and second.labels.tolist() == [1]
    for scene, end in ((first, 300_000), (second, 600_000), (clip, T[-1])):
        assert np.array_equal(scene.events["t"] + end - 49_999, T[(end - 50_000 < T) & (end >= T)])


def test_a_crop_moves_boxes_with_their_events(recordings, tmp_path):
    (tmp_path / "Train_set" / "street_bbox.npy").unlink()
    (tmp_path / "Train_set" / "street_td.dat").unlink()
    inside = (X >= 20) & (X < 60) & (Y >= 80) & (Y < 120)
    np.save(tmp_path / "Train_set" / "square.npy", EVENTS[inside])
    (tmp_path / "Train_set" / "square.txt").write_text("1 0.2 0.625 0.2 0.25")
    store_windows(recordings, SENSOR, 10**6, tmp_path / "windows")
    source, random = recorded_source(recordings, SENSOR, tmp_path / "windows"), np.random.default_rng(0)
    scenes = [source.sample(random, 64) for _ in range(20)]
    assert sum(len(scene.events) for scene in scenes) > 5 * inside.sum()
    for scene in scenes:
        points = np.stack([scene.events["x"], scene.events["y"]], axis=1)
        assert (points > scene.boxes[0, :2] - 1).all() and (points < scene.boxes[0, 2:]).all()


def test_files_without_a_partner_are_refused(recordings, tmp_path):
    before = stamp(recordings)
    (tmp_path / "test" / "clip.txt").rename(tmp_path / "test" / "other.txt")
    assert stamp(recordings) != before
    with pytest.raises(GatewrightError, match=r"clip\.npy has no boxes"):
        find_pairs(recordings)
    (tmp_path / "test" / "clip.txt").touch()
    with pytest.raises(GatewrightError, match=r"other\.txt has no event file"):
        find_pairs(recordings)


def test_boxes_after_the_last_event_show_a_cut_recording(recordings, tmp_path):
    path = tmp_path / "Train_set" / "street_td.dat"
    path.write_bytes(path.read_bytes()[: -8 * 1500])
    with pytest.raises(GatewrightError, match="truncated, or on another clock"):
        store_windows(recordings, SENSOR, 50_000, tmp_path / "windows")
    assert not (tmp_path / "windows").exists()
