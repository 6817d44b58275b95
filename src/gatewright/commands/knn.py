"""`gatewright knn`: a user's point clouds through the simulated nearest-neighbour search."""

import argparse
from pathlib import Path
from typing import Any

from gatewright.errors import GatewrightError


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "knn",
        help="find the nearest neighbours of one point cloud in another",
        description="Build an octree on POINTS and answer QUERIES in RTL, check both bit for bit against the"
        " model, and write indices.npy, distances.npy, metrics.json and the RTL.",
    )
    parser.add_argument("points", type=Path, help="KITTI .bin, .ply, .las, .laz, .npy or .npz")
    parser.add_argument("queries", type=Path, nargs="?", help="likewise; default: the points themselves")
    parser.add_argument("--out", type=Path, required=True, help="a new folder, or one of earlier results")
    parser.add_argument("-k", type=int, help="neighbours of each query, 1 to 16; default: 8")
    parser.add_argument("--approximate", action="store_true", help="the fast mode; default: exact")
    parser.add_argument("--reach", type=int, help="0 to 255: more gives the fast mode more recall")
    parser.add_argument("--step", type=float, help="of the fixed-point grid; default: the finest that fits")
    parser.add_argument("--branches", type=int, help="1 to 8; default: 6")
    parser.add_argument("--channels", type=int, help="of HBM: 1, 2, 4, 8, 16 or 32; default: 16")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from gatewright.blocks.knn.clouds import read_cloud
    from gatewright.blocks.knn.own import search_clouds
    from gatewright.blocks.knn.settings import Settings, Shape

    def given(*names: str) -> dict[str, int]:
        return {name: value for name in names if (value := getattr(arguments, name)) is not None}

    settings = Settings.of(exact=not arguments.approximate, **given("k", "reach"))
    shape = Shape.of(**given("branches", "channels"))
    points = read_cloud(arguments.points)
    queries = read_cloud(arguments.queries) if arguments.queries else points
    try:
        metrics = search_clouds(points, queries, settings, shape, arguments.step, arguments.out.resolve())
    except OSError as error:
        raise GatewrightError(f"Cannot write the results to {arguments.out}: {error}") from None
    print(
        f"Wrote {settings.k} neighbour(s) for each of {len(queries):,} queries among {len(points):,} points"
        f" to {arguments.out}; the RTL matched its model bit for bit.\n"
        f"{metrics['build_cycles']:,} cycles to build and {metrics['search_cycles']:,} to search.\n"
        f"Recall is {metrics['fixed_point_recall']:.4f} on the grid, whose step is {metrics['step']:.3g},"
        f" and {metrics['recall']:.4f} on the coordinates as given."
    )
    if len(points) < settings.k:
        print(f"Past the {len(points)} point(s) that there are, the index is -1 and the distance infinite.")
