"""Labelled samples in a user's .npz file, under the names that common libraries give them."""

import re
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewright.data.folders import SPLIT_NAMES
from gatewright.errors import GatewrightError

MAX_BYTES = 8 << 30
_ROLES = {
    **dict.fromkeys(("x", "inputs", "input", "images", "data", "features"), "inputs"),
    **dict.fromkeys(("y", "labels", "label", "targets", "target"), "labels"),
    "group": "group",
    "source": "source",
    "split": "split",
}
_MOST_CHANNELS = 4


@dataclass(frozen=True)
class Labelled:
    """Samples before they are numbered by class and split. Empty text stands for what was not given."""

    inputs: NDArray[Any]
    labels: NDArray[np.str_]
    split: NDArray[np.str_]
    group: NDArray[np.str_]
    source: NDArray[np.str_]
    classes: tuple[str, ...] = ()


def load_arrays(path: Path) -> dict[str, NDArray[Any]]:
    """Every array of an .npz file, or that of an .npy file under the name `x`."""
    try:
        stored = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(stored, np.ndarray):
            return {"x": stored}
        with stored:
            if sum(member.file_size for member in stored.zip.infolist()) > MAX_BYTES:
                raise GatewrightError(
                    f"{path} unpacks to more than {MAX_BYTES >> 30} GiB. Use fewer samples."
                )
            return {name: np.asarray(stored[name]) for name in stored.files}
    except (OSError, ValueError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        cause = "it holds Python objects or is no NumPy file" if "pickle" in str(error) else error
        raise GatewrightError(
            f"Cannot read {path}: {cause}. Save arrays of numbers or text with numpy.savez."
        ) from None


def find_roles(arrays: dict[str, NDArray[Any]], path: Path) -> dict[str, dict[str, NDArray[Any]]]:
    """Split ("" where the name has none) to role to array: `x_train` and `train_images` are both inputs."""
    parts: dict[str, dict[str, NDArray[Any]]] = {}
    for name, array in arrays.items():
        words = re.split(r"[\W_]+", {"arr_0": "x", "arr_1": "y"}.get(name, name).lower())
        split = next((SPLIT_NAMES[word] for word in words if word in SPLIT_NAMES), "")
        role = _ROLES.get("_".join(word for word in words if word not in SPLIT_NAMES))
        if role and parts.setdefault(split, {}).setdefault(role, array) is not array:
            raise GatewrightError(
                f"{path} has two arrays that could be the {role}; one is `{name}`. Keep one."
            )
    return parts


def read_npz(path: Path, layout: str | None) -> Labelled:
    arrays = load_arrays(path)
    parts = find_roles(arrays, path)
    if not parts or any("inputs" not in part or "labels" not in part for part in parts.values()):
        raise GatewrightError(
            f"{path} holds {', '.join(arrays) or 'nothing'}. It needs `x` and `y`, or such a pair for each "
            "split (`x_train`, `y_train`, `x_test`, `y_test`)."
        )
    classes = tuple(arrays.get("classes", np.empty(0)).astype(str).ravel().tolist())
    columns = [_read_part(part, split, classes, path) for split, part in sorted(parts.items())]
    shapes = {column["inputs"].shape[1:] for column in columns}
    if len(shapes) > 1:
        raise GatewrightError(f"The splits of {path} have samples of different shapes: {sorted(shapes)}.")
    if len({column["inputs"].dtype.kind == "f" for column in columns}) > 1:
        raise GatewrightError(f"{path} has integers in one split and floats in another. Scale them alike.")
    joined = {role: np.concatenate([column[role] for column in columns]) for role in columns[0]}
    if len(set(joined["split"] == "")) > 1:
        raise GatewrightError(f"{path} gives a split for only some samples. Name the other arrays `x_train`.")
    joined["inputs"] = as_inputs(_channels_first(joined["inputs"], layout, path), path)
    return Labelled(**joined, classes=classes)


def as_inputs(values: NDArray[Any], path: Path) -> NDArray[Any]:
    """uint8 stays, as pixels; other numbers become float32 of the same value."""
    if values.dtype.kind not in "biuf":
        raise GatewrightError(f"The inputs in {path} are of type {values.dtype}. Save them as numbers.")
    if values.dtype == np.uint8:
        return np.ascontiguousarray(values)
    with np.errstate(over="ignore"):
        floats = np.ascontiguousarray(values, np.float32)
    if not (finite := np.isfinite(floats)).all():
        raise GatewrightError(
            f"Sample {np.argwhere(~finite)[0, 0]} of {path} has NaN or infinity. Remove it."
        )
    return floats


def _read_part(
    part: dict[str, NDArray[Any]], split: str, classes: tuple[str, ...], path: Path
) -> dict[str, Any]:
    inputs = part["inputs"]
    if not 2 <= inputs.ndim <= 4 or not inputs.size:
        raise GatewrightError(
            f"The inputs in {path} have shape {inputs.shape}. Give 2 to 4 axes, with samples first."
        )
    columns = {"labels": _label_names(part["labels"], classes, path)}
    for role, default in (("split", split), ("group", ""), ("source", "")):
        columns[role] = part.get(role, np.full(len(inputs), default)).astype(str)
    for role, column in columns.items():
        if column.shape != (len(inputs),):
            raise GatewrightError(
                f"{path} has {len(inputs)} inputs but {role} of shape {column.shape}. Give one per input."
            )
    if "split" in part:
        names = np.char.lower(columns["split"]).tolist()
        if unknown := set(names) - set(SPLIT_NAMES):
            raise GatewrightError(f"{path} has the split {min(unknown)!r}. Write train, validation or test.")
        columns["split"] = np.array([SPLIT_NAMES[name] for name in names])
    return {"inputs": inputs, **columns}


def _label_names(labels: NDArray[Any], classes: tuple[str, ...], path: Path) -> NDArray[np.str_]:
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.dtype.kind not in "biuf":
        return labels.astype(str)
    if labels.ndim == 2 and np.isin(labels, (0, 1)).all() and (labels.sum(axis=1) == 1).all():
        labels = labels.argmax(axis=1)
    if not (np.isfinite(labels) & (labels == np.round(labels.astype(float)))).all():
        raise GatewrightError(f"The labels in {path} are not whole numbers. Give each sample one class.")
    numbers = labels.astype(np.int64)
    if not classes:
        return numbers.astype(str)
    if len(unnamed := numbers[(numbers < 0) | (numbers >= len(classes))]):
        raise GatewrightError(
            f"{path} has the label {unnamed[0]}, but `classes` names only 0 to {len(classes) - 1}."
        )
    return np.array(classes)[numbers]


def _channels_first(inputs: NDArray[Any], layout: str | None, path: Path) -> NDArray[Any]:
    if layout is None and inputs.ndim > 2:
        first, last = (inputs.shape[axis] <= _MOST_CHANNELS for axis in (1, -1))
        if first != last:
            axes = "L" if inputs.ndim == 3 else "HW"
            layout = f"NC{axes}" if first else f"N{axes}C"
        elif inputs.ndim == 3 and not first:
            layout = "NHW"
        else:
            raise GatewrightError(
                f"The inputs in {path} have shape {inputs.shape}, which leaves open where the channels are. "
                f"Set `layout` to {'NCL or NLC' if inputs.ndim == 3 else 'NCHW or NHWC'}."
            )
    if layout is None:
        return inputs
    if len(layout) != inputs.ndim:
        raise GatewrightError(f"`layout` is {layout}, but the inputs in {path} have shape {inputs.shape}.")
    return inputs[:, None] if layout == "NHW" else np.moveaxis(inputs, layout.index("C"), 1)
