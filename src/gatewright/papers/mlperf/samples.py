"""The models' inputs as int8 codes [sample, element], with their labels where they have any."""

import csv
import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from gatewright.papers.mlperf.settings import MODELS

Labelled = tuple[NDArray[np.int8], NDArray]
_IMAGES = "closed/kai_jiang/code/ic/K1_BOARD_V1.0/calib_data"
_IMAGE_NUMBERS = "benchmark/training/image_classification/calibration_samples_idxs.npy"
_WIDEST_BLUR = 6


def cifar_images(folders: Mapping[str, Path]) -> Labelled:
    """The images of CIFAR-10's test set that the model was calibrated on. A code is the pixel less 128."""
    numbers = np.load(folders[MODELS] / _IMAGE_NUMBERS)
    labels = json.loads((folders["cifar-labels"] / "src/datasets/test_lables.json").read_text())
    files = (folders["cifar-sample"] / _IMAGES / f"image_{index}.bin" for index in range(len(numbers)))
    pixels = np.stack([np.fromfile(file, np.uint8) for file in files])
    return (pixels.astype(np.int16) - 128).astype(np.int8), np.array(labels)[numbers]


def keywords(folders: Mapping[str, Path]) -> Labelled:
    folder = folders["kws-features"] / "datasets/kws01"
    with (folder / "y_labels.csv").open(newline="") as file:
        labels = {name: int(label) for name, _classes, label in csv.reader(file)}
    return np.stack([np.fromfile(folder / name, np.int8) for name in labels]), np.array([*labels.values()])


def seeded(shape: tuple[int, ...], count: int, seed: int) -> NDArray[np.int8]:
    """Noise of many levels, contrasts and grains. On white noise alone a network's outputs hardly vary."""
    random, samples = np.random.default_rng(seed), []
    for _ in range(count):
        noise = gaussian_filter(random.normal(size=shape), random.uniform(0, _WIDEST_BLUR))
        contrast = random.uniform(8, 96) / noise.std()
        samples.append(random.uniform(-64, 96) + contrast * (noise - noise.mean()).ravel())
    return np.clip(np.rint(samples), -128, 127).astype(np.int8)
