"""Which image has which label, from a folder per class or from a CSV file. No image is opened here."""

from __future__ import annotations

import csv
import hashlib
import io
import logging
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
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
# Headings, less case, spaces and punctuation. Where a file has several for a column, the earlier wins.
_HEADINGS = {
    "path": (
        "path",
        "filepath",
        "imagepath",
        "imgpath",
        "file",
        "filename",
        "imagefile",
        "imagename",
        "image",
    ),
    "label": ("label", "labels", "class", "classname", "category", "target"),
    "split": ("split",),
    "group": ("group",),
    "source": ("source",),
}
_SEPARATORS = ",;\t|"
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Entry:
    path: Path
    label: str
    split: str = ""
    group: str = ""
    source: str = ""


def read_catalogue(path: Path) -> list[Entry]:
    """The entries in an order that does not depend on the file system or on the order of rows."""
    entries = _read_folder(path) if path.is_dir() else _read_csv(path)
    return sorted(entries, key=lambda entry: entry.path)


def stamp(path: Path) -> str:
    """Text that changes when the data at `path` does, found without reading any image."""
    try:
        entries = [Entry(path, "")] if path.suffix.lower() == ".npz" else read_catalogue(path)
        states = [(entry, (status := entry.path.stat()).st_size, status.st_mtime_ns) for entry in entries]
    except (GatewrightError, OSError) as error:
        # The job that reads the data then runs, and reports it.
        return str(error)
    return hashlib.sha256(repr(states).encode()).hexdigest()[:16]


def images_in(folder: Path) -> list[Path]:
    """The image files at any depth of a folder."""
    found = []
    for item in _visible(folder):
        if item.is_dir():
            # A link back up would be followed for ever.
            if not folder.resolve().is_relative_to(Path(item).resolve()):
                found += images_in(Path(item))
        elif item.name.lower().endswith(IMAGE_SUFFIXES):
            found.append(Path(item))
        else:
            _log.info("Skipped %s, which is not an image.", item.path)
    return found


def _visible(folder: Path) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as items:
        shown = [item for item in items if not item.name.startswith((".", "__MACOSX", "@eaDir"))]
    return sorted(shown, key=lambda item: item.name)


def _subfolders(folder: Path) -> list[Path]:
    return [Path(item) for item in _visible(folder) if item.is_dir()]


def _read_folder(folder: Path) -> list[Entry]:
    subfolders = _subfolders(folder)
    splits = {sub: SPLIT_NAMES.get(sub.name.lower(), "") for sub in subfolders}
    if "train" not in splits.values() or not any(_subfolders(sub) for sub in subfolders if splits[sub]):
        return list(_read_classes(folder, ""))
    for sub, split in splits.items():
        if not split and images_in(sub):
            raise GatewrightError(
                f"{sub} lies beside a train folder but is not named validation or test. Rename or move it."
            )
    return [entry for sub, split in splits.items() if split for entry in _read_classes(sub, split)]


def _read_classes(folder: Path, split: str) -> Iterator[Entry]:
    classes = _subfolders(folder)
    if not classes:
        raise GatewrightError(
            f"{folder} has no subfolders. Put the images of each class in a folder of its name."
        )
    for item in _visible(folder):
        if not item.is_dir():
            _log.info("Skipped %s, which is in no class's folder.", item.path)
    for class_folder in classes:
        images = images_in(class_folder)
        if not images:
            raise GatewrightError(f"The class {class_folder} has no images. Add some, or remove the folder.")
        yield from (Entry(image, class_folder.name, split) for image in images)


def _read_csv(path: Path) -> list[Entry]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        columns, rows = _find_table(text, path)
    except (UnicodeDecodeError, csv.Error) as error:
        raise GatewrightError(
            f"{path} is not a CSV file in UTF-8 ({error}). Save it as 'CSV UTF-8'."
        ) from None
    entries: dict[Path, Entry] = {}
    for line, row in rows:
        cells = {name: row[index] if index < len(row) else "" for name, index in columns.items()}
        entry = _parse_row(cells, path.parent, f"{path}, line {line}")
        if entries.setdefault(entry.path, entry) != entry:
            raise GatewrightError(
                f"{path}, line {line}: {cells['path']} was listed before with other values. Keep one row."
            )
    if not entries:
        raise GatewrightError(f"{path} lists no images. Add a row with a path and a label for each.")
    return list(entries.values())


def _find_table(text: str, path: Path) -> tuple[dict[str, int], list[tuple[int, list[str]]]]:
    """Column positions, and the numbered rows below the header, for the separator that shows a header."""
    headless = None
    for separator in _SEPARATORS:
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader if "".join(row).strip()]
        for position, (_, header) in enumerate(rows):
            if columns := _columns(header):
                body = [(line, row) for line, row in rows[position + 1 :] if row != header]
                for line, row in body:
                    if any(row[len(header) :]):
                        raise GatewrightError(
                            f"{path}, line {line} has more cells than the header. Put quotes around any "
                            f"value that contains {separator!r}."
                        )
                return columns, body
        if rows and all(len(row) == 2 for _, row in rows) and rows[0][1][0].lower().endswith(IMAGE_SUFFIXES):
            headless = {"path": 0, "label": 1}, rows
    if headless is None:
        raise GatewrightError(f"{path} has no header row with the columns `path` and `label`. Add one.")
    return headless


def _columns(row: list[str]) -> dict[str, int] | None:
    headings = [re.sub(r"[\W_]", "", cell.lower()) for cell in row]
    columns = {}
    for name, accepted in _HEADINGS.items():
        if present := [heading for heading in accepted if heading in headings]:
            columns[name] = headings.index(present[0])
    return columns if "path" in columns and "label" in columns else None


def _parse_row(cells: dict[str, str], folder: Path, where: str) -> Entry:
    for name in ("path", "label", "split"):
        if cells.get(name) == "":
            raise GatewrightError(f"{where} has no {name}. Fill it in, or remove the row.")
    image = folder / os.path.expanduser(cells["path"].replace("\\", "/"))
    if not os.path.isfile(image):
        raise GatewrightError(f"{where}: there is no file {image}. Paths start from the CSV file's folder.")
    split = cells.get("split", "")
    if split and split.lower() not in SPLIT_NAMES:
        raise GatewrightError(f"{where}: the split is {split!r}. Write train, validation or test.")
    # A spreadsheet may show the class 1 as 1.0 or 1,00.
    label = re.sub(r"^(\d+)[.,]0{1,2}$", r"\1", " ".join(cells["label"].split()))
    return Entry(
        image, label, SPLIT_NAMES.get(split.lower(), ""), cells.get("group", ""), cells.get("source", "")
    )
