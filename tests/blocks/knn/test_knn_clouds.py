import struct

import laspy
import lzf
import numpy as np
import pytest

from gatewright.blocks.knn.clouds import read_cloud
from gatewright.blocks.knn.settings import MAX_POINTS
from gatewright.errors import GatewrightError

pytestmark = pytest.mark.fast

# With a repeated point, which mesh libraries like to merge.
POINTS = np.array([[1.5, -2.25, 0], [4, 5, 6.125], [1.5, -2.25, 0], [-7, 8, 9]])


def ply(rows, count=None, newline="\n"):
    header = ["ply", "format ascii 1.0", f"element vertex {len(rows) if count is None else count}"]
    header += [*(f"property float {axis}" for axis in "xyz"), "end_header"]
    return newline.join([*header, *(" ".join(map(str, row)) for row in rows), ""]).encode()


def binary_ply(points):
    header = ply([], len(points)).replace(b"ascii", b"binary_big_endian").replace(b"float", b"double")
    return header + points.astype(">f8").tobytes()


def pcd(points, data, height=1):
    """As PCL writes it: a padded point in binary, and a field after a field when compressed."""
    rows = np.pad(points, [(0, 0), (0, 1)]).astype("<f4")
    fields = "x y z _\nSIZE 4 4 4 1\nTYPE F F F U\nCOUNT 1 1 1 4"
    body = rows.tobytes()
    if data != "binary":
        fields = "x y z rgb\nSIZE 4 4 4 4\nTYPE F F F F"
        body = "".join("\t".join(map(str, row)) + " \r\n" for row in rows.tolist()).encode()
    if data == "binary_compressed" and len(rows):
        packed = lzf.compress(rows.T.tobytes(), 2 * rows.nbytes)
        body = struct.pack("<II", len(packed), rows.nbytes) + packed
    size = f"WIDTH {len(rows) // height}\nHEIGHT {height}\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS {len(rows)}"
    return f"# .PCD v0.7\nVERSION 0.7\nFIELDS {fields}\n{size}\nDATA {data}\n".encode() + body


def write_las(path, points):
    header = laspy.LasHeader(point_format=3)
    header.scales, header.offsets = [0.125] * 3, [100, 200, 300]
    data = laspy.LasData(header)
    data.x, data.y, data.z = points.T
    data.write(path)


WRITERS = {
    "kitti.BIN": lambda path, points: np.pad(points, [(0, 0), (0, 1)]).astype("<f4").tofile(path),
    "text.ply": lambda path, points: path.write_bytes(ply(points.tolist())),
    "windows.ply": lambda path, points: path.write_bytes(ply(points.tolist(), newline="\r\n") + b"\r\n"),
    "binary.ply": lambda path, points: path.write_bytes(binary_ply(points)),
    "text.pcd": lambda path, points: path.write_bytes(pcd(points, "ascii")),
    "binary.pcd": lambda path, points: path.write_bytes(pcd(points, "binary")),
    "packed.pcd": lambda path, points: path.write_bytes(pcd(points, "binary_compressed")),
    "survey.las": write_las,
    "survey.laz": write_las,
    "plain.npy": np.save,
    "wide.npz": lambda path, points: np.savez(path, scan=np.pad(points, [(0, 0), (0, 2)])),
    "fields.npy": lambda path, points: np.save(path, np.rec.fromarrays(points.T[::-1], names="Z,Y,X")),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_points(tmp_path, name):
    WRITERS[name](tmp_path / name, POINTS)
    np.testing.assert_array_equal(read_cloud(tmp_path / name), POINTS)
    WRITERS[name](tmp_path / name, POINTS[:1])
    np.testing.assert_array_equal(read_cloud(tmp_path / name), POINTS[:1])


@pytest.mark.parametrize("name", WRITERS)
def test_empty_and_cut_files_are_refused(tmp_path, name):
    path = tmp_path / name
    WRITERS[name](path, POINTS)
    path.write_bytes(path.read_bytes()[: -34 if "las" in name else -9])
    with pytest.raises(GatewrightError, match=name):
        read_cloud(path)
    WRITERS[name](path, POINTS[:0])
    with pytest.raises(GatewrightError, match="holds no points"):
        read_cloud(path)


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("more.ply", ply(POINTS.tolist(), count=3), "announces 3 rows, but has 4"),
        ("huge.ply", ply([], count=MAX_POINTS + 1), "the limit is 524,288"),
        ("nan.ply", ply([[0, 0, 0], [1, "nan", 1]]), "NaN .* point 1,"),
        ("three.bin", POINTS.astype("<f4").tobytes(), "four float32"),
        ("cloud.xyz", b"1 2 3", "no known format"),
    ],
)
def test_errors_name_the_cause(tmp_path, name, contents, message):
    (tmp_path / name).write_bytes(contents)
    with pytest.raises(GatewrightError, match=message):
        read_cloud(tmp_path / name)


def test_a_transposed_array_is_refused(tmp_path):
    np.save(tmp_path / "cloud.npy", np.zeros((3, 100)))
    with pytest.raises(GatewrightError, match="a row for each point"):
        read_cloud(tmp_path / "cloud.npy")


@pytest.mark.parametrize(
    ("elements", "trailer"),
    [
        (b"element camera 1\nproperty float view_px\nproperty int viewportx\n", bytes(8)),
        (b"element range_grid 2\nproperty list uchar int vertex_indices\n", b"\0\1" + bytes(4)),
    ],
)
def test_pcls_binary_ply_loads(tmp_path, elements, trailer):
    content = binary_ply(POINTS).replace(b"end_header", b"element face 0\n" + elements + b"end_header")
    (tmp_path / "pcl.ply").write_bytes(content + trailer)
    np.testing.assert_array_equal(read_cloud(tmp_path / "pcl.ply"), POINTS)


def test_pcls_padding_lists_are_skipped(tmp_path):
    padding = b"property list uint uchar _\n"
    header = ply([], len(POINTS)).replace(b"ascii", b"binary_little_endian")
    header = header.replace(b"end_header", padding + b"property float intensity\n" + padding + b"end_header")
    rows = [struct.pack("<3fI4xfI12x", *point, 4, 0.5, 12) for point in POINTS]
    (tmp_path / "pcl.ply").write_bytes(header + b"".join(rows))
    np.testing.assert_array_equal(read_cloud(tmp_path / "pcl.ply"), POINTS)
    for wrong in (rows * 2, [*rows[:-1], struct.pack("<3fI8xfI8x", 0, 0, 0, 8, 0.5, 8)]):
        (tmp_path / "pcl.ply").write_bytes(header + b"".join(wrong))
        with pytest.raises(GatewrightError, match=r"longer than its header|unequal lengths"):
            read_cloud(tmp_path / "pcl.ply")


@pytest.mark.parametrize("data", ["ascii", "binary", "binary_compressed"])
def test_an_organised_cloud_keeps_its_holes_rows(tmp_path, data):
    points = POINTS.copy()
    points[1] = np.nan
    (tmp_path / "depth.pcd").write_bytes(pcd(points, data, height=2))
    np.testing.assert_array_equal(read_cloud(tmp_path / "depth.pcd"), points)


@pytest.mark.parametrize("extent", [1, 10])
@pytest.mark.parametrize("columns", [3, 5, 6])
def test_a_bin_of_another_layout_needs_its_columns_named(tmp_path, columns, extent):
    rows = np.random.default_rng(0).random((400, columns), np.float32) * extent
    rows.tofile(tmp_path / "cloud.bin")
    with pytest.raises(GatewrightError, match="--bin-columns"):
        read_cloud(tmp_path / "cloud.bin")
    np.testing.assert_array_equal(read_cloud(tmp_path / "cloud.bin", columns), rows[:, :3])


def test_a_kitti_scan_is_known_though_its_size_fits_other_layouts(tmp_path):
    rows = (np.random.default_rng(0).random((300, 4)) * [50, 50, 3, 1]).astype("<f4")
    rows.tofile(tmp_path / "scan.bin")
    np.testing.assert_array_equal(read_cloud(tmp_path / "scan.bin"), rows[:, :3])
