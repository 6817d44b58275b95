"""Samples from a user's file or folder, in the shape and scale that the user's model takes."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewright.data.arrays import as_inputs, find_roles, load_arrays
from gatewright.data.folders import images_in
from gatewright.data.images import read_images
from gatewright.data.samples import PIXEL_SCALE
from gatewright.errors import GatewrightError

MOST_SAMPLES = 512

Shape = Sequence[int | None]


def read_calibration(path: Path, shape: Shape) -> NDArray[Any]:
    """Samples from an .npy file, the training inputs of an .npz file, or the images in a folder."""
    if path.is_dir():
        return _read_folder(path, shape)
    arrays = load_arrays(path)
    parts = find_roles(arrays, path)
    found = [parts[split]["inputs"] for split in ("train", "") if "inputs" in parts.get(split, {})]
    if not found and (parts or len(arrays) != 1):
        raise GatewrightError(f"{path} holds {', '.join(arrays)}. Name one `x` or `x_train`.")
    values = found[0] if found else next(iter(arrays.values()))
    if values.ndim < 2 or not values.size:
        raise GatewrightError(f"{path} has shape {values.shape}. Give samples along a first axis.")
    if "split" in parts.get("", {}) and "train" not in parts:
        values = values[np.char.startswith(np.char.lower(parts[""]["split"].astype(str)), "train")]
    return as_inputs(values[spread(len(values))], path)


def spread(count: int) -> NDArray[np.int64]:
    """Indices of at most MOST_SAMPLES samples, drawn from all over as files tend to be sorted by class."""
    return np.sort(np.random.default_rng(0).permutation(count)[:MOST_SAMPLES])


def model_inputs(
    samples: NDArray[Any], shape: Shape, mean: Sequence[float] = (0,), std: Sequence[float] = (1,)
) -> NDArray[np.float32]:
    """(samples - mean) / std, uint8 counting as pixels over 255, with the axes where the model has them."""
    values = samples.astype(np.float32)
    if samples.dtype == np.uint8:
        values *= np.float32(PIXEL_SCALE)
    arrangements = [values, np.moveaxis(values, 1, -1), np.moveaxis(values, -1, 1), values[:, None]]
    arrangements += [values[..., None], values.reshape(len(values), -1)]
    if values.shape[1] == 1:
        arrangements.append(values[:, 0])
    fitting = next((array for array in arrangements if _fits(array.shape[1:], shape)), None)
    if fitting is None:
        raise GatewrightError(
            f"The samples have shape {samples.shape[1:]}, but the model takes {tuple(shape)}. Give samples "
            "of that shape, after a first axis that counts them."
        )
    channel_axis = -1 if channels_last(fitting.shape[1:]) else 1
    channels = fitting.shape[channel_axis]
    if {len(mean), len(std)} - {1, channels} or min(std) <= 0:
        raise GatewrightError(f"`mean` and `std` need 1 value or {channels}, and `std` must be above 0.")
    normalised = (np.moveaxis(fitting, channel_axis, -1) - np.array(mean, "f")) / np.array(std, "f")
    return np.ascontiguousarray(np.moveaxis(normalised, -1, channel_axis))


def channels_last(shape: Shape) -> bool:
    return len(shape) == 3 and shape[0] not in (1, 3) and shape[-1] in (1, 3)


def image_shape(shape: Shape) -> tuple[int, ...] | None:
    """(channels, height, width), if the model's input shape is that of an image of known size."""
    ordered = (shape[-1], *shape[:-1]) if channels_last(shape) else shape
    known = tuple(size for size in ordered if size)
    return known if len(known) == len(shape) == 3 and known[0] in (1, 3) else None


def _fits(given: Sequence[int], shape: Shape) -> bool:
    return not shape or (
        len(given) == len(shape)
        and all(want in (None, size) for size, want in zip(given, shape, strict=True))
    )


def _read_folder(folder: Path, shape: Shape) -> NDArray[np.uint8]:
    size = image_shape(shape)
    if size is None:
        raise GatewrightError(
            f"The model does not say what size of image to make of {folder}. Give its input shape as "
            "channels (1 or 3), height and width, or give the samples as an .npy file."
        )
    paths = images_in(folder)
    if not paths:
        raise GatewrightError(f"{folder} has no images. Name a folder of typical inputs.")
    return read_images([paths[index] for index in spread(len(paths))], size)
