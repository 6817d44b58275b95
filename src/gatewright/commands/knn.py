"""`gatewright knn`: a user's point clouds through the simulated nearest-neighbour search."""

import argparse
from pathlib import Path
from typing import Any


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "knn",
        help="find the nearest neighbours of one point cloud in another",
        description="Build an octree on POINTS and answer QUERIES in RTL, check both bit for bit against the"
        " model, and write indices.npy, distances.npy, metrics.json and the RTL.",
    )
    parser.add_argument("points", type=Path, help=".bin, .ply, .pcd, .las, .laz, .npy or .npz")
    parser.add_argument("queries", type=Path, nargs="?", help="likewise; default: the points themselves")
    parser.add_argument("--out", type=Path, required=True, help="the folder for the results")
    parser.add_argument("-k", type=int, help="neighbours of each query, 1 to 16; default: 8")
    parser.add_argument("--approximate", action="store_true", help="the fast mode; default: exact")
    parser.add_argument("--reach", type=int, help="0 to 255: more gives the fast mode more recall")
    parser.add_argument("--step", type=float, help="of the fixed-point grid; default: the finest that fits")
    parser.add_argument(
        "--max-loss", type=float, help="percent that rounding to the grid may lose; default: 5"
    )
    parser.add_argument(
        "--bin-columns", type=int, help="float32 a point in a .bin; default: KITTI's 4, if plain"
    )
    parser.add_argument("--branches", type=int, help="1 to 8; default: 6")
    parser.add_argument("--channels", type=int, help="of HBM: 1, 2, 4, 8, 16 or 32; default: 16")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from gatewright.blocks.knn.clouds import read_cloud
    from gatewright.blocks.knn.process import search_clouds
    from gatewright.blocks.knn.settings import Settings, Shape

    def given(*names: str) -> dict[str, Any]:
        return {name: value for name in names if (value := getattr(arguments, name)) is not None}

    settings = Settings.checked(given("k", "reach") | {"exact": not arguments.approximate})
    shape = Shape.checked(given("branches", "channels"))
    points = read_cloud(arguments.points, arguments.bin_columns)
    queries = read_cloud(arguments.queries, arguments.bin_columns) if arguments.queries else points
    search = search_clouds(points, queries, settings, shape, arguments.out, **given("step", "max_loss"))
    print(
        f"Wrote {search.k} neighbour(s) for each of {search.queries:,} queries among {search.points:,} points"
        f" to {arguments.out}; the RTL matched its model bit for bit.\n"
        f"{search.build_cycles:,} cycles to build and {search.search_cycles:,} to search.\n"
        f"Recall is {search.fixed_point_recall:.4f} on the grid, whose step is {search.step:.3g},"
        f" and {search.recall:.4f} on the coordinates as given."
    )
    if search.stray_points or search.stray_queries:
        print(
            f"{search.stray_points:,} stray point(s) and {search.stray_queries:,} stray queries lie off the"
            " grid. The host searched those exactly, outside these cycles."
        )
    if search.points < search.k or search.queries < len(queries):
        print(
            "Where a query has no further neighbour or is a hole, the index is -1 and the distance infinite."
        )
