"""Event-camera recordings as users have them: N-MNIST, Prophesee DAT and RAW, AEDAT4 and NumPy."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewright.data.arrays import load_arrays
from gatewright.errors import GatewrightError

EVENT = np.dtype([("t", "<i8"), ("x", "<u2"), ("y", "<u2"), ("p", "u1")])
"""Microseconds, column, row, and 1 for a rise in brightness."""
MAX_EVENTS = 200_000_000
Events = NDArray[np.void]
Size = tuple[int, int]
"""Width and height."""

_Columns = dict[str, NDArray[Any]]
_UNSTATED: Size = (2**14, 2**14)  # more than a Prophesee word can address
_FIELDS = {
    **dict.fromkeys(("t", "ts", "time", "times", "timestamp", "timestamps"), "t"),
    **dict.fromkeys(("x", "xs"), "x"),
    **dict.fromkeys(("y", "ys"), "y"),
    **dict.fromkeys(("p", "ps", "on", "pol", "polarity", "polarities"), "p"),
}
_OVERFLOW_ROW, _OVERFLOW_MICROSECONDS = 240, 2**13
_HEADER_LINE_BYTES = 4096
_EVT_VERSION = re.compile(rb"%\s*(?:evt\s+|format\s+evt)(\d)\.?(\d?)", re.IGNORECASE)
_EVT_WORD_BYTES = {"evt2": 4, "evt3": 2}


def make_events(t: Any, x: Any, y: Any, p: Any) -> Events:
    events = np.empty(len(t), EVENT)
    events["t"], events["x"], events["y"], events["p"] = t, x, y, p
    return events


def read_events(path: Path, sensor: Size | None = None, columns: str = "txyp") -> Events:
    """A file's events in order of time. `columns` is their order in a NumPy array without field names."""
    path = Path(path)
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        raise GatewrightError(f"{path} is not an event file. The known kinds are {', '.join(SUFFIXES)}.")
    if not path.is_file():
        raise GatewrightError(f"The event file {path} does not exist.")
    try:
        fields, stated = reader(path, columns)
    except (RuntimeError, OSError) as error:  # faery raises RuntimeError for all that it cannot decode
        raise GatewrightError(
            f"Cannot read {path} ({error}). It is truncated, damaged or of another kind: copy it again."
        ) from None
    if sensor and stated and stated not in (_UNSTATED, tuple(sensor)):
        raise GatewrightError(
            f"{path} is from a sensor of {stated[0]}x{stated[1]}, not {sensor[0]}x{sensor[1]}. Set `sensor`."
        )
    return _checked(fields, sensor or stated or _UNSTATED, path)


def _checked(fields: _Columns, sensor: Size, path: Path) -> Events:
    t, x, y, p = (fields[name] for name in "txyp")
    if any(
        column.ndim != 1 or column.dtype.kind not in "biuf" or len(column) != len(t)
        for column in (t, x, y, p)
    ):
        raise GatewrightError(f"{path} must have one number for each event in each of t, x, y and p.")
    if not len(t):
        raise GatewrightError(f"{path} holds no events. If it is truncated, copy it again.")
    _require_room(len(t), path)
    for name, column in fields.items():
        if column.dtype.kind == "f" and not (np.isfinite(column) & (column == np.floor(column))).all():
            raise GatewrightError(
                f"{path} has a value of {name} that is not a whole number. Save microseconds and pixels."
            )
    if (wrong := (p != 0) & (p != 1) & (p != -1)).any():
        index = wrong.argmax()
        raise GatewrightError(
            f"Event {index} of {path} has the polarity {p[index]}, not 1, 0 or -1. "
            "If the array's columns are in another order, set `columns`."
        )
    if (outside := (x < 0) | (x >= sensor[0]) | (y < 0) | (y >= sensor[1])).any():
        index = outside.argmax()
        raise GatewrightError(
            f"Event {index} of {path} is at x={x[index]}, y={y[index]}, outside the sensor of "
            f"{sensor[0]}x{sensor[1]}. Check `sensor`, and for an array `columns`."
        )
    events = make_events(t, x, y, p > 0)
    return events if (np.diff(events["t"]) >= 0).all() else events[np.argsort(events["t"], kind="stable")]


def _require_room(count: int, path: Path) -> None:
    if count > MAX_EVENTS:
        raise GatewrightError(f"{path} has more than {MAX_EVENTS:,} events. Cut it into shorter recordings.")


def _require_whole(path: Path, start: int, word_bytes: int) -> None:
    """faery drops a last word that is cut short without a word of warning."""
    if extra := (path.stat().st_size - start) % word_bytes:
        raise GatewrightError(
            f"{path} is truncated: its last word has {extra} of {word_bytes} bytes. Copy it again."
        )


def _header(path: Path) -> bytes:
    """The `%` lines that open a Prophesee file."""
    header = b""
    with path.open("rb") as file:
        while (line := file.readline(_HEADER_LINE_BYTES)).startswith(b"%") and line.isascii():
            header += line
            if line.strip() == b"% end":
                break
    return header


def _joined(packets: Iterable[NDArray[np.void]], polarity: str, path: Path) -> _Columns:
    kept, count = [np.empty(0, EVENT)], 0
    for packet in packets:
        _require_room(count := count + len(packet), path)
        kept.append(make_events(packet["t"], packet["x"], packet["y"], packet[polarity] != 0))
    events = np.concatenate(kept)
    return {name: events[name] for name in "txyp"}


def _read_nmnist(path: Path, _: str) -> tuple[_Columns, Size | None]:
    _require_whole(path, 0, 5)
    _require_room(path.stat().st_size // 5, path)
    words = np.fromfile(path, np.dtype([("x", "u1"), ("y", "u1"), ("high", "u1"), ("low", ">u2")]))
    marks = words["y"] == _OVERFLOW_ROW
    t = (words["high"].astype(np.int64) & 127) << 16 | words["low"]
    t += np.cumsum(marks) * _OVERFLOW_MICROSECONDS
    fields = {"t": t, "x": words["x"], "y": words["y"], "p": words["high"] >> 7}
    return {name: column[~marks] for name, column in fields.items()}, None


def _read_dat(path: Path, _: str) -> tuple[_Columns, Size | None]:
    from faery.extension import dat

    with dat.Decoder(path, _UNSTATED, "dat2") as decoder:
        if decoder.event_type == "trigger":
            raise GatewrightError(
                f"{path} holds triggers. Give the file of events, named *_td.dat or *_cd.dat."
            )
        _require_whole(path, len(_header(path)) + 2, 8)  # after a type byte and a size byte
        return _joined(decoder, "payload", path), decoder.dimensions


def _read_raw(path: Path, _: str) -> tuple[_Columns, Size | None]:
    from faery.extension import evt

    header = _header(path)
    for major, minor in _EVT_VERSION.findall(header):
        if (version := f"{int(major)}.{int(minor or 0)}") not in ("2.0", "3.0"):
            raise GatewrightError(
                f"{path} is in the format EVT {version}, and only EVT 2.0 and 3.0 are read. Convert it to "
                "DAT, as Metavision's metavision_file_to_dat does."
            )
    with evt.Decoder(path, _UNSTATED, None) as decoder:
        _require_whole(path, len(header), _EVT_WORD_BYTES[decoder.version])
        packets = (packet["events"] for packet in decoder if "events" in packet)
        return _joined(packets, "on", path), decoder.dimensions


def _read_aedat4(path: Path, _: str) -> tuple[_Columns, Size | None]:
    from faery.extension import aedat

    with aedat.Decoder(path) as decoder:
        cameras = [track for track in decoder.tracks() if track.data_type == "events"]
        if len(cameras) != 1:
            raise GatewrightError(f"{path} has {len(cameras)} streams of events. Export it with exactly one.")
        packets = (packet for track, packet in decoder if track.id == cameras[0].id)
        return _joined(packets, "on", path), cameras[0].dimensions


def _read_numpy(path: Path, columns: str) -> tuple[_Columns, Size | None]:
    try:
        arrays = load_arrays(path)
    except GatewrightError as error:
        raise GatewrightError(f"{error} If it is truncated, copy it again.") from None
    if len(arrays) == 1 or "events" in arrays:
        table = arrays.get("events", next(iter(arrays.values())))
        if table.dtype.names:
            arrays = {name: table[name] for name in table.dtype.names}
        elif table.ndim == 2 and table.shape[1] == 4:
            arrays = dict(zip(columns, table.T, strict=True))
        else:
            raise GatewrightError(
                f"{path} holds an array of shape {table.shape}. Save a row of t, x, y, p for each event."
            )
    fields = {_FIELDS[name.lower()]: array for name, array in arrays.items() if name.lower() in _FIELDS}
    if len(fields) < 4:
        raise GatewrightError(f"{path} holds {', '.join(arrays) or 'nothing'}. It needs t, x, y and p.")
    return fields, None


_READERS: dict[str, Callable[[Path, str], tuple[_Columns, Size | None]]] = {
    ".bin": _read_nmnist,
    ".bs2": _read_nmnist,
    ".dat": _read_dat,
    ".raw": _read_raw,
    ".aedat4": _read_aedat4,
    ".npy": _read_numpy,
    ".npz": _read_numpy,
}
SUFFIXES = tuple(_READERS)
