"""Samples from a user's arrays, file or folder, in the shape and scale that the user's model takes."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewright.data.arrays import find_roles, load_arrays
from gatewright.data.folders import images_in
from gatewright.data.images import read_images
from gatewright.errors import GatewrightError
from gatewright.frontend.graph import Graph
from gatewright.frontend.preprocessing import Preprocessing
from gatewright.runtime.host import InputError, named_samples
from gatewright.runtime.samples import as_array, read_inputs, refusals_of
from gatewright.settings import Quantising

MOST_SAMPLES = 512
_FEWEST_TO_HOLD_OUT = 32
_FEWEST_MEASURED = 128
_VALUES_HELD = 1 << 26
"""Of the largest tensor, over all samples."""
_WHITE = 255

Shape = Sequence[int | None]


@dataclass(frozen=True)
class Calibration:
    """Samples as the model takes them, in a seeded order. The first `fitted` serve calibration."""

    inputs: dict[str, NDArray[np.float32]]
    extremes: dict[str, NDArray[np.float32]]
    """Each element's lowest and highest value in all the samples that were given, as two more samples."""
    pixels: frozenset[str]
    fitted: int

    @classmethod
    def of(cls, samples: dict[str, NDArray], graph: Graph, largest_tensor: int) -> Calibration:
        most = int(np.clip(_VALUES_HELD // largest_tensor, _FEWEST_TO_HOLD_OUT, MOST_SAMPLES))
        chosen = spread(len(next(iter(samples.values()))), most)
        raw = {name: samples[name][chosen] for name in graph.inputs}
        ends = {name: np.stack([samples[name].min(axis=0), samples[name].max(axis=0)]) for name in raw}
        pixels = frozenset(name for name in raw if _are_pixels(raw[name]) and _are_pixels(ends[name]))
        for name in pixels:
            ends[name][0], ends[name][1] = 0, _WHITE if ends[name].dtype == np.uint8 else 1
        held_out = len(chosen) // 4 if len(chosen) >= _FEWEST_TO_HOLD_OUT else 0
        with np.errstate(over="ignore"):
            return cls(graph.model_inputs(raw), graph.model_inputs(ends), pixels, len(chosen) - held_out)

    def __len__(self) -> int:
        return len(next(iter(self.inputs.values())))

    @property
    def measured(self) -> slice:
        """The samples held out, and as many of the others as a steady figure needs."""
        return slice(min(self.fitted, max(0, len(self) - _FEWEST_MEASURED)), None)

    def sample(self, number: int) -> dict[str, NDArray]:
        return {name: values[number][None] for name, values in self.inputs.items()}


def _are_pixels(values: NDArray) -> bool:
    """Whether these are 8-bit pixels, or those over 255. They then pass unchanged, even if none is white."""
    if values.dtype == np.uint8:
        return True
    codes = values.astype(float) * _WHITE
    return bool(np.abs(codes - np.clip(np.rint(codes), 0, _WHITE)).max() < 1e-3)


def spread(count: int, most: int = MOST_SAMPLES) -> NDArray[np.int64]:
    """The indices of some samples, drawn from all over as files tend to be sorted by class."""
    return np.random.default_rng(0).permutation(count)[:most]


def read_samples(given: Any, shapes: Mapping[str, Shape], in_full: bool = False) -> dict[str, NDArray]:
    """Each input's samples, checked, with their axes where the model has them, and not yet scaled.

    `given` is an array, a tensor, several of those by name, their file, or a folder of images.
    `in_full` takes all of a folder's images, in the order of their names.
    """
    source = Path(given) if isinstance(given, str | os.PathLike) else None
    if source:
        given = _read_folder(source, shapes, in_full) if source.is_dir() else _read_file(source, list(shapes))
    if len(shapes) == 1 and not (isinstance(given, Mapping) and len(given) != 1):
        given = dict(zip(shapes, given.values() if isinstance(given, Mapping) else [given], strict=True))
    if not isinstance(given, Mapping) or given.keys() != shapes.keys():
        raise GatewrightError(
            f"The model's inputs are {list(shapes)}. Give each one's samples by name, in a .npz or a dict."
        )
    with refusals_of(source):
        arrays = {name: arranged(as_array(given[name]), shape) for name, shape in shapes.items()}
        return named_samples(arrays, {name: array.shape[1:] for name, array in arrays.items()})


def _read_file(path: Path, names: list[str]) -> Any:
    """Of split data, only the training part is read."""
    if len(names) > 1:
        return read_inputs(path, names)
    arrays = load_arrays(path)
    parts = find_roles(arrays, path)
    found = [parts[split]["inputs"] for split in ("train", "") if "inputs" in parts.get(split, {})]
    found += [arrays[key] for key in (*names, "inputs_0") if key in arrays and "inputs_1" not in arrays]
    if not found and (parts or len(arrays) != 1):
        raise GatewrightError(f"{path} holds {', '.join(arrays)}. Name one `x` or `x_train`.")
    values = found[0] if found else next(iter(arrays.values()))
    if "split" in parts.get("", {}) and "train" not in parts:
        split = parts[""]["split"]
        if split.shape != values.shape[:1]:
            raise GatewrightError(f"The `split` in {path} has the shape {split.shape}. Give one per sample.")
        return values[np.char.startswith(np.char.lower(split.astype(str)), "train")]
    return values


def _read_folder(folder: Path, shapes: Mapping[str, Shape], in_full: bool) -> NDArray[np.uint8]:
    shape, *others = shapes.values()
    if others or (size := _image_shape(shape)) is None:
        raise GatewrightError(
            f"The model does not say what size of image to make of {folder}. Give its one input's shape as "
            "channels (1 or 3), height and width, or give the samples as a .npy or .npz file."
        )
    paths = images_in(folder)
    if not paths:
        raise GatewrightError(f"{folder} has no images. Name a folder of typical inputs.")
    pixels = read_images(paths if in_full else [paths[index] for index in np.sort(spread(len(paths)))], size)
    return np.moveaxis(pixels, 1, channel_axis(shape))


def arranged(samples: NDArray, shape: Shape) -> NDArray:
    """The samples with their channels, and their axes of one element, where the model has them."""
    if samples.ndim == 1 and tuple(shape) == (1,):
        samples = samples[:, None]
    if samples.ndim < 2 or not samples.size:
        raise InputError(f"The samples have shape {samples.shape}. Give some along a first axis.")
    arrangements = [samples, np.moveaxis(samples, 1, -1), np.moveaxis(samples, -1, 1), samples[:, None]]
    arrangements += [samples[..., None], samples.reshape(len(samples), -1)]
    if samples.shape[1] == 1:
        arrangements.append(samples[:, 0])
    fitting = next((array for array in arrangements if _fits(array.shape[1:], shape)), None)
    if fitting is None:
        raise InputError(
            f"The samples have shape {samples.shape[1:]}, but the model takes {tuple(shape)}. Give samples "
            "of that shape, after a first axis that counts them."
        )
    return fitting


def _fits(given: Sequence[int], shape: Shape) -> bool:
    return not shape or (
        len(given) == len(shape)
        and all(want in (None, size) for size, want in zip(given, shape, strict=True))
    )


def channel_axis(shape: Shape) -> int:
    """Of samples that each have this shape."""
    return 3 if len(shape) == 3 and shape[0] not in (1, 3) and shape[-1] in (1, 3) else 1


def _image_shape(shape: Shape) -> tuple[int, ...] | None:
    """(channels, height, width), if the model's input shape is that of an image of known size."""
    ordered = shape if channel_axis(shape) == 1 else (shape[-1], *shape[:-1])
    known = tuple(size for size in ordered if size)
    return known if len(known) == len(shape) == 3 and known[0] in (1, 3) else None


def preprocessing(asked: Quantising, name: str, shape: tuple[int, ...]) -> Preprocessing:
    """How the host is to scale the input `name`, whose samples each have this shape."""
    mean = asked.mean.get(name, [0.0]) if isinstance(asked.mean, dict) else asked.mean
    std = asked.std.get(name, [1.0]) if isinstance(asked.std, dict) else asked.std
    axis = channel_axis(shape)
    if {len(mean), len(std)} - {1, shape[axis - 1]} or min(std) <= 0:
        raise GatewrightError(
            f"For the input {name!r}, `mean` and `std` need 1 value or {shape[axis - 1]}, "
            "and `std` must be above 0."
        )
    return Preprocessing(pixels=True, mean=mean, std=std, channels_last=axis > 1)
