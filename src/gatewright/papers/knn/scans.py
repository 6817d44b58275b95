"""The experiment's pairs of clouds: KITTI scans, or a modelled street where there is no download."""

from pathlib import Path

import numpy as np

from gatewright.blocks.knn.clouds import Cloud, read_cloud, valid_rows

_SCANNER_HEIGHT_M, _RANGE_M, _NOISE_M, _STRIDE_M = 1.73, 80.0, 0.02, 0.7


def load_pair(scans: list[str | int], count: int | None, seed: int) -> tuple[Cloud, Cloud]:
    """Points from the first scan and queries from the second, or disjoint halves of a single scan.

    A scan is a file, or the number of a modelled one. `count` points of each are drawn, in scan order.
    """
    rng = np.random.default_rng(seed)
    clouds = [modelled_scan(scan) if isinstance(scan, int) else read_cloud(Path(scan)) for scan in scans]
    clouds = [cloud[valid_rows(cloud)] for cloud in clouds]
    if len(clouds) == 1:
        first = rng.permutation(len(clouds[0])) % 2 == 0
        clouds = [clouds[0][first], clouds[0][~first]]
    points, queries = (cloud[np.sort(rng.permutation(len(cloud))[:count])] for cloud in clouds)
    return points, queries


def modelled_scan(number: int, rings: int = 32, azimuths: int = 1024) -> Cloud:
    """A spinning scanner's view of ground and boxes, ring by ring, `number` strides down the street."""
    street = np.random.default_rng(0)
    sizes = street.uniform((1, 1, 1), (9, 4, 5), (40, 3))
    sides = street.choice((-1, 1), 40) * street.uniform(5, 25, 40)
    centres = np.column_stack([street.uniform(-50, 50, 40) - number * _STRIDE_M, sides, np.zeros(40)])
    centres[:, 2] = sizes[:, 2] / 2 - _SCANNER_HEIGHT_M
    up = np.radians(np.linspace(2, -24.8, rings)).repeat(azimuths)
    around = np.tile((np.arange(azimuths) + 0.5) * 2 * np.pi / azimuths, rings)
    rays = np.column_stack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)])
    distance = np.where(rays[:, 2] < 0, -_SCANNER_HEIGHT_M / rays[:, 2], np.inf)
    for centre, size in zip(centres, sizes, strict=True):
        planes = (centre - size / 2) / rays, (centre + size / 2) / rays
        enters, leaves = np.minimum(*planes).max(axis=1), np.maximum(*planes).min(axis=1)
        distance = np.where((enters > 0) & (enters < leaves), np.minimum(distance, enters), distance)
    distance += np.random.default_rng(1 + number).normal(0, _NOISE_M, len(rays))
    seen = distance < _RANGE_M
    return rays[seen] * distance[seen, None]
