"""Which of a user's event files has which boxes and split."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from gatewright.data.events import SUFFIXES
from gatewright.data.folders import split_of
from gatewright.data.stamps import file_digests
from gatewright.errors import GatewrightError
from gatewright.files import digest
from gatewright.papers.detector.settings import Recordings

_ROLE = re.compile(r"_(td|cd|events|bbox)$")


class Pair(NamedTuple):
    split: str
    events: Path
    boxes: Path


def find_pairs(recordings: Recordings) -> list[Pair]:
    """Files pair by split and name, less Prophesee's endings _td, _cd and _bbox."""
    events_folder = Path(recordings.events).expanduser()
    boxes_folder = Path(recordings.boxes or recordings.events).expanduser()
    events = _by_name(events_folder, lambda path: path.suffix.lower() in SUFFIXES and not _is_boxes(path))
    boxes = _by_name(boxes_folder, _is_boxes)
    if absent := {"train", "test"} - {split for split, _ in events}:
        raise GatewrightError(
            f"{events_folder} has no event files in a folder named {max(absent)}. Add some."
        )
    if key := min(events.keys() - boxes.keys(), default=None):
        raise GatewrightError(
            f"{events[key]} has no boxes in {boxes_folder}. Add NAME.txt (empty if it shows no object) or "
            "NAME_bbox.npy to the same split."
        )
    if key := min(boxes.keys() - events.keys(), default=None):
        raise GatewrightError(
            f"{boxes[key]} has no event file in {events_folder}. Add it, or remove the boxes."
        )
    return [Pair(split, events[split, name], boxes[split, name]) for split, name in sorted(events)]


def stamp(recordings: Recordings) -> str:
    """Text that changes when the files' content or splits do."""
    try:
        pairs = find_pairs(recordings)
        files = (path for pair in pairs for path in (pair.events, pair.boxes))
        return digest(repr(pairs), *file_digests(Path(recordings.events), files))
    except (GatewrightError, OSError) as error:
        return str(error)  # the job that reads the files then runs, and reports it


def _is_boxes(path: Path) -> bool:
    name = path.name.lower()
    return name.endswith(("_bbox.npy", ".txt")) and name not in ("classes.txt", "labels.txt", "readme.txt")


def _by_name(folder: Path, wanted: Callable[[Path], bool]) -> dict[tuple[str, str], Path]:
    if not folder.is_dir():
        raise GatewrightError(f"`detector.recordings` names {folder}, which is not a folder.")
    found: dict[tuple[str, str], Path] = {}
    for top in sorted(folder.iterdir()):
        split = split_of(top.name)
        if not split:
            continue
        for path in sorted(top.rglob("*")):
            hidden = any(part.startswith((".", "__MACOSX")) for part in path.relative_to(top).parts)
            if not hidden and path.is_file() and wanted(path):
                key = (split, _ROLE.sub("", path.stem.lower()))
                if found.setdefault(key, path) != path:
                    raise GatewrightError(
                        f"{found[key]} and {path} have the same name. Rename or remove one."
                    )
    return found
