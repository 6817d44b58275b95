"""Users' point clouds: KITTI .bin, PLY, LAS or LAZ, and NumPy. Row i of a cloud is point i of its file."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gatewright.blocks.knn.settings import MAX_POINTS
from gatewright.errors import GatewrightError

Cloud = NDArray[np.float64]
_KITTI_POINT_BYTES = 16
_PLY_HEADER_BYTES = 1 << 16


def read_cloud(path: Path) -> Cloud:
    """[points, 3], with at least one point and every coordinate finite."""
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        raise GatewrightError(f"{path} is of no known format. Give a cloud ending in {', '.join(_READERS)}.")
    if not path.is_file():
        raise GatewrightError(f"There is no file {path}.")
    try:
        cloud = reader(path)
    except GatewrightError:
        raise
    except Exception as error:  # each library has its own ways to fail on a damaged file
        raise GatewrightError(
            f"{path} cannot be read as {path.suffix} ({type(error).__name__}: {error}). Save it again."
        ) from error
    if len(bad := np.flatnonzero(~np.isfinite(cloud).all(axis=1))):
        raise GatewrightError(
            f"{path} has {len(bad):,} point(s) with a NaN or infinite coordinate; the first is "
            f"point {bad[0]}, counting from 0. Remove them: no distance to them is defined."
        )
    return cloud


def _require_count(path: Path, count: int) -> None:
    if not count:
        raise GatewrightError(f"{path} holds no points. Give a cloud of at least one.")
    if count > MAX_POINTS:
        raise GatewrightError(f"{path} holds {count:,} points; the limit is {MAX_POINTS:,}. Crop or thin it.")


def _require_whole(path: Path, cloud: NDArray, announced: int) -> Cloud:
    if cloud.shape != (announced, 3):
        raise GatewrightError(
            f"{path} announces {announced:,} points, but does not hold that many whole ones. Save it again."
        )
    return cloud.astype(np.float64)


def _read_kitti(path: Path) -> Cloud:
    count, spare = divmod(path.stat().st_size, _KITTI_POINT_BYTES)
    advice = "A KITTI scan has four float32 a point: x, y, z and reflectance. Save other layouts as .npy."
    if spare:
        raise GatewrightError(f"{path} does not hold a whole number of points. {advice}")
    _require_count(path, count)
    rows = np.fromfile(path, "<f4").reshape(-1, 4)
    # With three or five numbers a point, coordinates land in this column, and some are negative.
    if (rows[:, 3] < 0).any():
        raise GatewrightError(f"{path} has a negative reflectance, so it is laid out otherwise. {advice}")
    return rows[:, :3].astype(np.float64)


def _read_ply(path: Path) -> Cloud:
    from trimesh.exchange.ply import load_ply

    with path.open("rb") as file:
        header = file.read(_PLY_HEADER_BYTES).partition(b"end_header")[0]
        counts = {name: int(count) for name, count in re.findall(rb"\nelement\s+(\S+)\s+(\d+)", header)}
        if b"vertex" not in counts:
            raise GatewrightError(f"{path} has no line 'element vertex N' in its header. Give a PLY cloud.")
        _require_count(path, counts[b"vertex"])
        file.seek(0)
        if re.search(rb"(?i)\nformat\s+ascii", header):
            # The library reads as many lines as the header says, blank or not, and ignores the rest.
            rows = file.read().partition(b"end_header")[2].rstrip().splitlines()[1:]
            if len(rows) != sum(counts.values()) or not all(map(bytes.strip, rows)):
                raise GatewrightError(
                    f"{path} announces {sum(counts.values()):,} rows, but has {len(rows):,} lines. "
                    "Correct its header, and remove any empty lines."
                )
            file.seek(0)
        vertices = load_ply(file, fix_texture=False, skip_materials=True)["vertices"]
    return _require_whole(path, np.asarray(vertices), counts[b"vertex"])


def _read_las(path: Path) -> Cloud:
    import laspy

    with laspy.open(path) as file:
        _require_count(path, file.header.point_count)
        return _require_whole(path, file.read().xyz, file.header.point_count)


def _read_numpy(path: Path) -> Cloud:
    from gatewright.data.arrays import load_arrays

    arrays = load_arrays(path)
    if len(arrays) != 1:
        raise GatewrightError(f"{path} holds the arrays {', '.join(arrays)}. Save the points alone.")
    (array,) = arrays.values()
    fields = {name.lower(): name for name in array.dtype.names or ()}
    if array.ndim == 1 and fields.keys() >= set("xyz"):
        _require_count(path, len(array))
        array = np.column_stack([array[fields[axis]] for axis in "xyz"])
    # Many columns in few rows are more likely a transposed cloud than points with attributes.
    if array.ndim != 2 or not 3 <= array.shape[1] <= 16 or array.dtype.kind not in "fiu":
        raise GatewrightError(
            f"{path} holds {array.dtype} of shape {list(array.shape)}. Give real numbers with a row for each "
            "point, starting with x, y and z, in at most 16 columns."
        )
    _require_count(path, len(array))
    return np.array(array[:, :3], np.float64)


_READERS = {
    ".bin": _read_kitti,
    ".ply": _read_ply,
    ".las": _read_las,
    ".laz": _read_las,
    ".npy": _read_numpy,
    ".npz": _read_numpy,
}
