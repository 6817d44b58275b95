"""Which folders of a data set are its splits, and which its classes. No image is opened here."""

import logging
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

from gatewright.errors import GatewrightError

# The last three cannot be read, but a user who has them should hear so, not lose them as stray files.
IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".avif"),
    *(".ppm", ".pgm", ".pbm", ".heic", ".heif", ".dng"),
)
SPLIT_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "val", "valid", "dev"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_FOLDER_WORDS = SPLIT_NAMES | {"eval": "validation", "evaluation": "validation", "holdout": "test"}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_JOINED_ENDING = re.compile(r"(data|sets?|images?|imgs?|split)+$")
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Entry:
    path: Path
    label: str
    split: str = ""
    group: str = ""
    source: str = ""


@dataclass(frozen=True)
class _Folder:
    path: Path
    own_images: list[Path]
    subfolders: list["_Folder"]
    """Those that hold an image at some depth."""
    empty: list[Path]

    @property
    def split(self) -> str:
        return split_of(self.path.name)

    def images(self) -> list[Path]:
        return sorted([*self.own_images, *(image for sub in self.subfolders for image in sub.images())])

    def training_images(self) -> list[Path]:
        training = [sub for sub in self.subfolders if sub.split == "train"]
        if training and (_are_splits(self.subfolders) or any(sub.branches() for sub in training)):
            return [image for sub in training for image in sub.training_images()]
        return sorted(
            [*self.own_images, *(image for sub in self.subfolders for image in sub.training_images())]
        )

    def branches(self) -> set[str]:
        """The names at the first level that has more than one folder."""
        if len(self.subfolders) == 1:
            return self.subfolders[0].branches()
        return {sub.path.name.casefold() for sub in self.subfolders}


def split_of(name: str) -> str:
    """The split that a folder's name tells, as training_set, seg_test, valSet and train2017 do, or ""."""
    words = (_JOINED_ENDING.sub("", word.lower()) for word in _WORD.findall(name))
    splits = {_FOLDER_WORDS[word] for word in words if word in _FOLDER_WORDS}
    return splits.pop() if len(splits) == 1 else ""


def images_in(folder: Path) -> list[Path]:
    """The image files at any depth of a folder, and where it has splits only those for training."""
    return _scan(folder).training_images()


def read_folder(folder: Path) -> list[Entry]:
    """The images of CLASS/, SPLIT/CLASS/ or CLASS/SPLIT/, each level perhaps wrapped in further folders."""
    return list(_entries(_scan(folder), ""))


def _scan(path: Path) -> _Folder:
    try:
        with os.scandir(path) as listing:
            items = [item for item in listing if not item.name.startswith((".", "__MACOSX", "@eaDir"))]
    except OSError as error:
        raise GatewrightError(f"Cannot read the folder {path}: {error.strerror}.") from None
    folder = _Folder(path, [], [], [])
    for item in sorted(items, key=lambda item: item.name):
        if item.is_dir():
            if path.resolve().is_relative_to(Path(item).resolve()):
                continue  # a link back up would be followed for ever
            sub = _scan(Path(item))
            if sub.own_images or sub.subfolders:
                folder.subfolders.append(sub)
            else:
                folder.empty.append(sub.path)
        elif item.name.lower().endswith(IMAGE_SUFFIXES):
            folder.own_images.append(Path(item))
        else:
            _log.info("Skipped %s, which is not an image.", item.path)
    return folder


def _entries(folder: _Folder, split: str) -> Iterator[Entry]:
    """`split` is the one that an enclosing folder's name has told, if any."""
    subfolders = folder.subfolders
    for image in folder.own_images:
        _log.info("Skipped %s, which is in no class's folder.", image)
    if len(subfolders) == 1 and subfolders[0].branches():
        yield from _entries(subfolders[0], split or _train_if_named(subfolders[0]))
    elif _are_splits(subfolders) or (not split and any(sub.split and sub.branches() for sub in subfolders)):
        for sub in _checked_splits(folder):
            yield from _entries(sub, sub.split)
    else:
        _check_classes(folder, split)
        for sub in subfolders:
            yield from _class_entries(sub, split)


def _train_if_named(wrapper: _Folder) -> str:
    """A lone folder named otherwise, such as test_data, is split like any other data."""
    return "train" if wrapper.split == "train" else ""


def _are_splits(folders: list[_Folder]) -> bool:
    """A `bullet_train` and a `test_tube` among many classes do not make splits."""
    named = [folder.split for folder in folders if folder.split]
    return len(set(named)) > 1 and 2 * len(named) >= len(folders)


def _checked_splits(folder: _Folder) -> list[_Folder]:
    for sub in folder.subfolders:
        if not sub.split:
            raise GatewrightError(
                f"{sub.path} lies beside the folder of a split, but is not named train, validation or test. "
                "Rename or move it."
            )
    if all(sub.split != "train" for sub in folder.subfolders):
        raise GatewrightError(f"{folder.path} has splits, but none to train on. Name one of them train.")
    return folder.subfolders


def _class_entries(folder: _Folder, split: str) -> Iterator[Entry]:
    label = folder.path.name
    if split or not _are_splits(folder.subfolders):
        yield from (Entry(image, label, split) for image in folder.images())
        return
    if folder.own_images:
        raise GatewrightError(
            f"{folder.own_images[0]} lies beside its class's splits. Move it into one of them."
        )
    for sub in _checked_splits(folder):
        yield from (Entry(image, label, sub.split) for image in sub.images())


def _check_classes(folder: _Folder, split: str) -> None:
    if folder.empty:
        raise GatewrightError(f"The class {folder.empty[0]} has no images. Add some, or remove the folder.")
    if not folder.subfolders:
        raise GatewrightError(
            f"{folder.path} has no subfolders. Put the images of each class in a folder of its name."
        )
    if split or all(_are_splits(sub.subfolders) for sub in folder.subfolders):
        return
    if _may_be_splits(folder.subfolders):
        names = ", ".join(sub.path.name for sub in folder.subfolders[:4])
        raise GatewrightError(
            f"The folders in {folder.path} ({names}) could be splits or classes. If they are splits, name "
            "them train, validation and test. If they are classes, move them all into a folder named train."
        )


def _may_be_splits(folders: list[_Folder]) -> bool:
    """Splits repeat the classes' folders. Or one has those, and another holds images without labels."""
    nested = [folder for folder in folders if folder.branches()]
    if any(len(one.branches() & other.branches()) > 1 for one, other in combinations(nested, 2)):
        return True
    is_few = len(folders) <= len(set(SPLIT_NAMES.values()))
    return is_few and len(nested) < len(folders) and any(not folder.own_images for folder in nested)
