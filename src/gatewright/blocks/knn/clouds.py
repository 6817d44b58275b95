"""Users' point clouds. Row i of a cloud is point i of its file, and a row of NaN is a hole."""

import io
import math
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewright.blocks.knn.settings import MAX_POINTS
from gatewright.errors import GatewrightError

Cloud = NDArray[np.float64]
_BIN_COLUMNS = range(3, 17)
_KITTI_COLUMNS, _OTHER_USUAL_COLUMNS = 4, (3, 5, 6)
_PLY_TYPES = {"char": "i1", "uchar": "u1", "int": "i4", "uint": "u4", "float": "f4"}
"""Those whose names NumPy lacks, or gives to another size."""


def read_cloud(path: Path, bin_columns: int | None = None) -> Cloud:
    """[points, 3], with at least one point. `bin_columns` is the number of float32 a point in a .bin."""
    readers: dict[str, Callable[[Path], Cloud]] = {
        ".bin": partial(_read_bin, columns=bin_columns),
        ".ply": _read_ply,
        ".pcd": _read_pcd,
        ".las": _read_las,
        ".laz": _read_las,
        ".npy": _read_numpy,
        ".npz": _read_numpy,
    }
    suffix = path.suffix.lower()
    if suffix not in readers:
        raise GatewrightError(f"{path} is of no known format. Give a cloud ending in {', '.join(readers)}.")
    if not path.is_file():
        raise GatewrightError(f"There is no file {path}.")
    try:
        cloud = readers[suffix](path)
    except GatewrightError:
        raise
    except Exception as error:  # each library has its own ways to fail on a damaged file
        raise GatewrightError(
            f"{path} cannot be read as {path.suffix} ({type(error).__name__}: {error}). Save it again."
        ) from error
    missing = ~np.isfinite(cloud).all(axis=1)
    # PCL marks the pixels of an organised cloud that have no reading, and keeps the marks in its PLY files.
    if suffix == ".pcd":
        cloud[missing] = np.nan
    holes = np.isnan(cloud).all(axis=1) & (suffix in (".pcd", ".ply"))
    if len(bad := np.flatnonzero(missing & ~holes)):
        raise GatewrightError(
            f"{path} has {len(bad):,} point(s) with a NaN or infinite coordinate; the first is "
            f"point {bad[0]}, counting from 0. Remove them: no distance to them is defined."
        )
    _require_count(path, len(valid_rows(cloud)))
    return cloud


def valid_rows(cloud: Cloud) -> NDArray[np.intp]:
    return np.flatnonzero(~np.isnan(cloud[:, 0]))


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


def _read_bin(path: Path, columns: int | None) -> Cloud:
    if columns is not None and columns not in _BIN_COLUMNS:
        raise GatewrightError(f"--bin-columns must be from 3 to 16, not {columns}.")
    size = path.stat().st_size
    _require_count(path, math.ceil(size / 4 / (columns or _KITTI_COLUMNS)))
    fitting = [count for count in _BIN_COLUMNS if size % (4 * count) == 0]
    if columns and columns not in fitting:
        raise GatewrightError(f"{path} does not hold a whole number of points of {columns} float32.")
    numbers = np.fromfile(path, "<f4")
    if not (columns or _is_kitti(numbers, fitting)):
        raise GatewrightError(
            f"{path} is not plainly a KITTI scan, of four float32 a point: x, y, z and reflectance. "
            "Give the number of float32 a point with --bin-columns, or save the cloud as .npy."
        )
    return numbers.reshape(-1, columns or _KITTI_COLUMNS)[:, :3].astype(np.float64)


def _is_kitti(numbers: NDArray, fitting: list[int]) -> bool:
    """Whether every fourth number is a reflectance. In any other layout, coordinates are among them."""
    # The halves of float64 read as huge numbers.
    if _KITTI_COLUMNS not in fitting or (np.abs(numbers) > 1e15).any():
        return False
    rows = numbers.reshape(-1, _KITTI_COLUMNS)
    coordinates, fourth = rows[:, :3], rows[:, 3]
    if (fourth < 0).any():
        return False
    if not set(fitting).intersection(_OTHER_USUAL_COLUMNS):
        return True
    within = np.mean((coordinates >= fourth.min()) & (coordinates <= fourth.max()))
    # The chance that so many coordinates would all keep to the fourth column's range.
    return bool(max(within, 0.5) ** len(rows) < 1e-6)


def _read_ply(path: Path) -> Cloud:
    from trimesh.exchange.ply import load_ply

    header, _, rest = path.read_bytes().partition(b"end_header")
    body = rest.partition(b"\n")[2]
    preamble, *elements = re.split(rb"(?m)^(?=element\s)", header)
    counts = {name: int(count) for name, count in re.findall(rb"(?m)^element\s+(\S+)\s+(\d+)", header)}
    if b"vertex" not in counts:
        raise GatewrightError(f"{path} has no line 'element vertex N' in its header. Give a PLY cloud.")
    _require_count(path, counts[b"vertex"])
    # The library fails on empty elements, which PCL writes, and on its binary lists.
    elements = [element for element, count in zip(elements, counts.values(), strict=True) if count]
    if re.search(rb"(?i)\nformat\s+ascii", header):
        # It also reads as many lines as the header says, blank or not, and ignores the rest.
        rows = [row for row in body.splitlines() if row.strip()]
        if len(rows) != sum(counts.values()):
            raise GatewrightError(
                f"{path} announces {sum(counts.values()):,} rows, but has {len(rows):,}. Correct its header."
            )
        body = b"\n".join(rows)
    elif elements[0].split()[1] == b"vertex":
        order = ">" if b"binary_big_endian" in preamble.lower() else "<"
        vertices = _binary_vertices(elements[0].decode("latin-1"), order, body, counts[b"vertex"])
        if len(elements) == 1 and vertices.nbytes != len(body):
            raise ValueError("it is longer than its header says")
        return np.column_stack([vertices[axis] for axis in "xyz"]).astype(np.float64)
    file = io.BytesIO(b"".join([preamble, *elements, b"end_header\n", body]))
    vertices = load_ply(file, fix_texture=False, skip_materials=True)["vertices"]
    return _require_whole(path, np.asarray(vertices), counts[b"vertex"])


def _binary_vertices(element: str, order: str, body: bytes, count: int) -> NDArray:
    """The first element's rows. PCL writes a point's padding as lists, of one name and fixed lengths."""

    def number_type(name: str) -> np.dtype:
        return np.dtype(_PLY_TYPES.get(name, name)).newbyteorder(order)  # type: ignore[arg-type]

    fields: list[tuple[Any, ...]] = []
    lengths = []
    for number, line in enumerate(re.findall(r"(?m)^property\s+(.*)", element)):
        *types, name = line.split()
        if types[0] == "list":
            _, length_type, item_type = types
            (length,) = np.frombuffer(body, number_type(length_type), 1, offset=np.dtype(fields).itemsize)
            lengths.append(f"length {number}")
            fields.append((lengths[-1], number_type(length_type)))
            fields.append((f"list {number}", number_type(item_type), (length,)))
        else:
            fields.append((name, number_type(types[0])))
    vertices = np.frombuffer(body, fields, count)
    if any(np.ptp(vertices[name]) for name in lengths):
        raise ValueError("its vertices have lists of unequal lengths")
    return vertices


def _read_pcd(path: Path) -> Cloud:
    from pypcd4 import PointCloud

    content = path.read_bytes()
    if not (data := re.search(rb"(?m)^DATA\s+(\w+).*\n?", content)):
        raise GatewrightError(f"{path} has no line 'DATA' in its header. Give a PCD cloud.")
    header, body = content[: data.end()], content[data.end() :]
    # The format lets COUNT be left out and numbers be parted by any blanks; the library does not.
    if b"\nCOUNT" not in header:
        header = re.sub(
            rb"\nTYPE(.*)", lambda line: line[0] + b"\nCOUNT" + b" 1" * len(line[1].split()), header
        )
    if data[1] == b"ascii":
        body = b"\n".join(b" ".join(row.split()) for row in body.splitlines())
    cloud = PointCloud.from_fileobj(io.BufferedReader(io.BytesIO(header + body)))
    if not set("xyz") <= set(cloud.fields):
        raise GatewrightError(f"{path} has the fields {', '.join(cloud.fields)}. Give one with x, y and z.")
    points = np.column_stack([cloud.pc_data[axis] for axis in "xyz"])
    return _require_whole(path, points, cloud.metadata.points)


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
