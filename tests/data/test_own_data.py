import os

import numpy as np
import pytest
from PIL import Image

from gatewright.data.catalogue import read_catalogue, stamp
from gatewright.data.folders import images_in
from gatewright.data.images import read_image
from gatewright.data.own import read_samples
from gatewright.errors import GatewrightError

pytestmark = pytest.mark.fast
RAMP = np.arange(48, dtype=np.uint8).reshape(6, 8) * 5


def make_images(root, classes=("cat", "dog"), count=10):
    random = np.random.default_rng(len(str(root)))
    for name in classes:
        (root / name).mkdir(parents=True)
        for index in range(count):
            Image.fromarray(random.integers(0, 256, (4, 4, 3), np.uint8)).save(root / name / f"{index}.png")
    return root


def save_rotated(path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(RAMP)).save(path, exif=exif)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("grey.PNG", Image.fromarray(RAMP).save),
        ("palette.gif", Image.fromarray(RAMP).save),
        ("rgba.png", Image.fromarray(RAMP).convert("RGBA").save),
        ("cmyk.tif", Image.fromarray(RAMP).convert("CMYK").save),
        ("deep.png", Image.fromarray(RAMP.astype(np.uint16) * 257).save),
        ("deep.pgm", Image.fromarray(RAMP.astype(np.uint16) * 257).save),
        ("float.tif", Image.fromarray(RAMP / np.float32(255)).save),
        ("rotated.png", save_rotated),
    ],
)
def test_every_way_to_save_a_picture_gives_the_same_pixels(tmp_path, name, save):
    save(tmp_path / name)
    assert np.array_equal(read_image(tmp_path / name, (3, 6, 8)), np.stack([RAMP] * 3))


def test_transparent_pixels_are_white(tmp_path):
    Image.new("RGBA", (2, 2), (9, 9, 9, 0)).save(tmp_path / "clear.png")
    assert read_image(tmp_path / "clear.png", (1, 1, 1)).item() == 255


def test_a_folder_is_split_by_class_and_stray_files_are_skipped(tmp_path):
    make_images(tmp_path, ["class 10", "class 2"], 20)
    for stray in ("README.txt", "class 2/Thumbs.db", "class 2/._0.png", "__MACOSX/x/0.png"):
        (tmp_path / stray).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / stray).write_text("stray")
    samples = read_samples(tmp_path, image_size=(2, 3))
    assert samples.classes == ("class 2", "class 10")
    assert samples.inputs.shape == (40, 3, 2, 3)
    counts = [np.bincount(samples.part(split).labels).tolist() for split in ("train", "validation", "test")]
    assert counts == [[14, 14], [2, 2], [4, 4]]


def test_the_users_split_is_kept_and_validation_comes_out_of_training(tmp_path):
    make_images(tmp_path / "Train")
    make_images(tmp_path / "val", count=3)
    samples = read_samples(tmp_path)
    assert samples.split[20:].tolist() == ["test"] * 6
    assert set(samples.split[:20]) == {"train", "validation"}


def test_copies_of_a_sample_stay_in_one_split(tmp_path):
    inputs = np.tile(np.arange(20.0)[:, None], (3, 2))
    np.savez(tmp_path / "copies.npz", x=inputs, y=inputs[:, 0] % 2)
    split = read_samples(tmp_path / "copies.npz").split.reshape(3, 20)
    assert (split == split[0]).all()


def test_the_stamp_follows_the_images(tmp_path):
    before = stamp(make_images(tmp_path))
    (tmp_path / "cat/notes.txt").touch()
    assert stamp(tmp_path) == before
    (tmp_path / "cat/0.png").rename(tmp_path / "dog/moved.png")
    assert stamp(tmp_path) != before


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (
            lambda root: (root / "cat/3.png").write_bytes((root / "cat/3.png").read_bytes()[:60]),
            "cat/3.png is not",
        ),
        (lambda root: (root / "dog/a.HEIC").write_text("photo"), "dog/a.HEIC is not a readable image"),
        (lambda root: (root / "owl").mkdir(), "owl has no images"),
        (lambda root: make_images(root, ["owl"], 1), "'owl' .* too few samples"),
        (lambda root: make_images(root, ["Cat"]), "'Cat' and 'cat'"),
    ],
)
def test_a_fault_in_a_folder_is_named(tmp_path, spoil, message):
    spoil(make_images(tmp_path))
    with pytest.raises(GatewrightError, match=message):
        read_samples(tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "path,label\ncat/0.png,NA\ndog/0.png,1\n",
        "\ufeffMy survey;;\r\n;;\r\nClass;File Name;\r\n1,00;dog\\0.png;\r\n;;\r\n NA ;cat\\0.png;\r\n",
        'sep=\t\n"PATH"\t"Label"\tnote\n./cat/0.png\tNA\tone, two\ndog/0.png\t1.0\ndog/0.png\t1',
        'path,label,note\ncat/0.png,NA,"two\nlines, closed"\ndog/0.png,1,a 5" tail',
        "cat/0.png, NA\ndog/0.png, 1\n",
    ],
)
def test_every_way_to_save_a_table_gives_the_same_entries(tmp_path, text):
    (make_images(tmp_path, count=1) / "list.csv").write_bytes(text.encode())
    entries = [(entry.path, entry.label) for entry in read_catalogue(tmp_path / "list.csv")]
    assert entries == [(tmp_path / "cat/0.png", "NA"), (tmp_path / "dog/0.png", "1")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"path,label\n\ncat/9.png,cat", "line 3: there is no file .*cat/9.png"),
        (b"path,label\ncat/0.png", "line 2 has no label"),
        (b"path,label\ncat/0.png,cat, black", "line 2 has more cells"),
        (b"path,label\ncat/0.png,cat\ncat/0.png,dog", "line 3: cat/0.png was listed before"),
        (b"path,label,split\ncat/0.png,cat,holdout", "line 2: the split is 'holdout'"),
        (b'path,label,note\ncat/0.png,cat,"blurry\ndog/0.png,dog,', "line 2 opens a quote"),
        (b'path,label,note\ncat/0.png,cat,"blurry\ndog/0.png,dog,5"\n', "line 2 opens a quote"),
        (b'"Survey\npath,label\ncat/0.png,cat', "line 1 opens a quote"),
        pytest.param(b'path,label\ncat/0.png,"cat' + b"\ndog/0.png,dog" * 20000, "line 2 opens", id="long"),
        (b"picture,kind\ncat/0.png,cat", "no header row"),
        (b"path,label\ncat/0.png,caf\xe9", "Save it as 'CSV UTF-8'"),
    ],
)
def test_a_fault_in_a_table_is_named(tmp_path, content, message):
    (make_images(tmp_path, count=1) / "list.csv").write_bytes(content)
    with pytest.raises(GatewrightError, match=message):
        read_catalogue(tmp_path / "list.csv")


X = np.random.default_rng(0).integers(0, 256, (12, 3, 5, 6), np.uint8)
Y = np.arange(12) % 2


@pytest.mark.parametrize(
    "arrays",
    [
        {"x": X, "y": Y},
        {"arr_0": X, "arr_1": Y.astype(float)},
        {"images": X.transpose(0, 2, 3, 1), "labels": np.eye(2)[Y]},
        {"X_test": X[:4], "y_test": Y[:4], "train_images": X[4:], "train_labels": Y[4:, None]},
    ],
)
def test_every_way_to_save_arrays_gives_the_same_samples(tmp_path, arrays):
    np.savez(tmp_path / "data.npz", classes=["up", "down"], **arrays)
    samples = read_samples(tmp_path / "data.npz")
    assert samples.classes == ("up", "down")
    assert np.array_equal(samples.inputs, X)
    assert np.array_equal(samples.labels, Y)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"x": X}, "holds x. It needs `x` and `y`"),
        ({"x": X, "y": Y[1:]}, r"12 inputs but labels of shape \(11,\)"),
        ({"x": X, "y": Y / 2}, "not whole numbers"),
        ({"x": X, "y": Y.astype(object)}, "Python objects"),
        ({"x": X[..., :3], "y": Y}, "Set `layout`"),
        ({"x": np.where(Y, np.nan, 0)[:, None], "y": Y}, "Sample 1 .* NaN"),
        ({"x": X, "y": Y + 1, "classes": ["a", "b"]}, "the label 2"),
        ({"x": X, "y": 0 * Y}, "has 1 class"),
    ],
)
def test_a_fault_in_arrays_is_named(tmp_path, arrays, message):
    np.savez(tmp_path / "data.npz", **arrays)
    with pytest.raises(GatewrightError, match=message):
        read_samples(tmp_path / "data.npz")


def test_the_order_of_a_trained_models_classes_is_not_guessed(tmp_path):
    make_images(tmp_path, ["2", "10"])
    with pytest.raises(GatewrightError, match="List them under `classes`"):
        read_samples(tmp_path, fixed_order=True)
    with pytest.raises(GatewrightError, match="disagree on '10'"):
        read_samples(tmp_path, classes=[2, 3])
    assert read_samples(tmp_path, classes=[10, 2], fixed_order=True).classes == ("10", "2")


def touch_images(root, folders):
    for folder in folders:
        (root / folder).mkdir(parents=True)
        (root / folder / "0.png").touch()
    return root


@pytest.mark.parametrize(
    ("train", "test"),
    [
        ("training_set/{}", "test_set/{}"),
        ("seg_train/seg_train/{}", "seg_test/seg_test/{}"),
        ("archive/pets/TrainData/images/{}", "archive/pets/testset/{}/2024"),
        ("training_data/train2017/{}", "training_data/TEST-1/{}"),
        ("{}/train", "{}/test"),
    ],
)
def test_split_folders_are_told_from_classes(tmp_path, train, test):
    patterns = {"train": train, "test": test}
    wanted = {
        tmp_path / pattern.format(label) / "0.png": (label, split)
        for split, pattern in patterns.items()
        for label in ("cat", "dog")
    }
    touch_images(tmp_path, [path.parent for path in wanted])
    assert {entry.path: (entry.label, entry.split) for entry in read_catalogue(tmp_path)} == wanted
    assert images_in(tmp_path) == sorted(path for path, (_, split) in wanted.items() if split == "train")


@pytest.mark.parametrize(
    ("folders", "labels"),
    [
        ("car train", "car train"),
        ("ant bee bullet_train cow test_tube", "ant bee bullet_train cow test_tube"),
        ("cat/manx cat/rex dog/pug dog/collie", "cat dog"),
        ("train/cat/in train/cat/out train/dog/in train/dog/out", "cat dog"),
    ],
)
def test_classes_that_resemble_splits_stay_classes(tmp_path, folders, labels):
    entries = read_catalogue(touch_images(tmp_path, folders.split()))
    assert {entry.label for entry in entries} == set(labels.split())


@pytest.mark.parametrize(
    ("folders", "message"),
    [
        ("a/cat a/dog b/b/cat b/b/dog", "could be splits or classes"),
        ("a/cat a/dog b", "could be splits or classes"),
        ("learn/cat learn/dog test/cat test/dog", "learn lies beside"),
        ("val/cat val/dog test/cat test/dog", "none to train on"),
        ("train test1", "has no subfolders"),
    ],
)
def test_folders_that_may_be_splits_never_become_classes(tmp_path, folders, message):
    with pytest.raises(GatewrightError, match=message):
        read_catalogue(touch_images(tmp_path, folders.split()))


def test_the_stamp_follows_content_and_not_dates(tmp_path, monkeypatch):
    monkeypatch.setenv("GATEWRIGHT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("gatewright.data.stamps._SETTLED_NS", -(10**9))
    root = touch_images(tmp_path / "data", ["cat", "dog"])
    image = root / "cat/0.png"
    image.write_text("one")
    before = stamp(root)
    os.utime(image, (1, 1))
    assert stamp(root) == before
    with monkeypatch.context() as unread:
        unread.setattr("gatewright.data.stamps.file_digest", None)
        assert stamp(root) == before
    ctime = image.stat().st_ctime_ns
    while image.stat().st_ctime_ns == ctime:
        image.write_text("two")
        os.utime(image, (1, 1))
    assert stamp(root) != before
