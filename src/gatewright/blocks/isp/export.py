"""A depth frame as files: 16-bit PNGs and a PLY cloud."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from gatewright.blocks.isp.pixels import is_valid

IMAGES = {
    "depth": "z",
    "distance": "distance",
    "intensity": "intensity",
    "confidence": "confidence",
    "flags": "flags",
}
_PLY_TYPES = {"float": "<f4", "ushort": "<u2", "uchar": "u1"}
_VERTEX = {
    "x": "float",
    "y": "float",
    "z": "float",
    "intensity": "ushort",
    "confidence": "uchar",
    "flags": "uchar",
}


def frame_files(index: int) -> list[str]:
    return [*(f"{name}_{index:04d}.png" for name in IMAGES), f"cloud_{index:04d}.ply"]


def write_frame(pixels: NDArray, folder: Path, index: int) -> None:
    """PIXEL records [height, width] as depth_0000.png, the other images and cloud_0000.ply."""
    *images, cloud = frame_files(index)
    for name, field in zip(images, IMAGES.values(), strict=True):
        Image.fromarray(np.ascontiguousarray(pixels[field])).save(folder / name, compress_level=1)
    write_cloud(pixels[is_valid(pixels["flags"])], folder / cloud)


def write_cloud(points: NDArray, path: Path) -> None:
    vertices = np.empty(len(points), [(name, _PLY_TYPES[kind]) for name, kind in _VERTEX.items()])
    for name, kind in _VERTEX.items():
        vertices[name] = points[name] / 1000 if kind == "float" else points[name]
    header = ["ply", "format binary_little_endian 1.0", "comment metres; x right, y down, z forward"]
    header += [
        f"element vertex {len(points)}",
        *(f"property {kind} {name}" for name, kind in _VERTEX.items()),
    ]
    path.write_bytes("\n".join([*header, "end_header", ""]).encode("ascii") + vertices.tobytes())
