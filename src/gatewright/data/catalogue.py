"""Which image has which label, from a folder per class or from a CSV file. No image is opened here."""

import os
import re
from pathlib import Path

from gatewright.data.csv_file import read_table
from gatewright.data.folders import IMAGE_SUFFIXES, SPLIT_NAMES, Entry, read_folder
from gatewright.data.stamps import file_digests
from gatewright.errors import GatewrightError
from gatewright.files import digest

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


def read_catalogue(path: Path) -> list[Entry]:
    """The entries in an order that does not depend on the file system or on the order of rows."""
    entries = read_folder(path) if path.is_dir() else _read_csv(path)
    return sorted(entries, key=lambda entry: entry.path)


def stamp(path: Path) -> str:
    """Text that changes when the content, labels or splits of the data at `path` do."""
    try:
        entries = [Entry(path, "")] if path.suffix.lower() == ".npz" else read_catalogue(path)
        checksums = file_digests(path, (entry.path for entry in entries))
    except (GatewrightError, OSError) as error:
        return str(error)  # the job that reads the data then runs, and reports it
    return digest(repr(entries), *checksums)


def _read_csv(path: Path) -> list[Entry]:
    table = read_table(path, _header_of, "the columns `path` and `label`. Add one.")
    columns = _columns(table.header)
    entries: dict[Path, Entry] = {}
    for line, row in table.rows.items():
        cells = {name: row[index] for name, index in columns.items()}
        entry = _parse_row(cells, path.parent, f"{path}, line {line}")
        if entries.setdefault(entry.path, entry) != entry:
            raise GatewrightError(
                f"{path}, line {line}: {cells['path']} was listed before with other values. Keep one row."
            )
    if not entries:
        raise GatewrightError(f"{path} lists no images. Add a row with a path and a label for each.")
    return list(entries.values())


def _header_of(row: list[str], is_first: bool) -> list[str] | None:
    if is_first and len(row) == 2 and row[0].lower().endswith(IMAGE_SUFFIXES):
        return ["path", "label"]
    return row if {"path", "label"} <= _columns(row).keys() else None


def _columns(row: list[str]) -> dict[str, int]:
    headings = [re.sub(r"[\W_]", "", cell.lower()) for cell in row]
    columns = {}
    for name, accepted in _HEADINGS.items():
        if present := [heading for heading in accepted if heading in headings]:
            columns[name] = headings.index(present[0])
    return columns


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
