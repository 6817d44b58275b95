"""Rig.run compares the RTL's tree and neighbours with the model's, with and without stalls."""

from dataclasses import replace

import numpy as np
import pytest

from gatewright.blocks.knn import host
from gatewright.blocks.knn.host import BUILD, EXACT, SEARCH
from gatewright.blocks.knn.memory import LINE_BYTES, memory_image, plan_memory, read_results, require_tree
from gatewright.blocks.knn.reference import NO_NEIGHBOUR, build_octree
from gatewright.blocks.knn.settings import MAX_COORDINATE, Settings
from gatewright.eda.simulate import Dram, Write
from gatewright.eda.verify import Mismatch

# As documented, so that a change to the register map shows.
FIRST_SETTING, REFUSED, HEAP_FULL, MEMORY_ERROR = 0x10, 2, 4, 8


def brute_force(points, queries, k):
    squared = np.square(queries[:, None] - points).sum(axis=2)
    indices = np.argsort(squared, axis=1, kind="stable")[:, :k]
    return indices, np.take_along_axis(squared, indices, axis=1)


def require_exact(found, points, queries, k):
    indices, squared = brute_force(points, queries, k)
    np.testing.assert_array_equal(found.indices[:, : len(points)], indices)
    np.testing.assert_array_equal(found.squared_distances[:, : len(points)], squared)


def cloud(rng, kind, count):
    if kind == "uniform":
        return rng.integers(0, MAX_COORDINATE + 1, (count, 3))
    if kind == "corners":
        return rng.integers(0, 2, (count, 3)) * MAX_COORDINATE
    if kind == "lattice":  # ties, around the root's planes
        return rng.integers(16382, 16387, (count, 3))
    if kind == "walk":
        return (16384 + rng.normal(0, 150, (count, 3)).cumsum(axis=0)).clip(0, MAX_COORDINATE).astype(int)
    return np.exp2(rng.uniform(0, 15, (count, 1)) * rng.uniform(0.8, 1, (count, 3))).astype(int) - 1  # deep


KINDS = ["uniform", "corners", "lattice", "walk", "deep"]


@pytest.mark.parametrize("seed", range(48))
def test_random_clouds_and_settings(rig, seed):
    rng = np.random.default_rng(seed)
    points = cloud(rng, KINDS[seed % 5], int(rng.integers(16, 1500)))
    queries = cloud(rng, rng.choice([KINDS[seed % 5], *KINDS]), int(rng.integers(1, 200)))
    choices = {
        "reach": [0, 13, 255],
        "leaf_points": [16, 17, 41, 64],
        "group_size": [1, 5, 16, 16],
        "span": [0, 500, MAX_COORDINATE, MAX_COORDINATE],
        "chunk_lines": [1, 2, 255],
        "burst_words": [1, 2, 4, 8, 16],
        "cached": [0, 1, 1],
        "branches": [1, 2, 3, 3],
        "channels": [1, 2, 4, 4],
    }
    drawn = {name: int(rng.choice(values)) for name, values in choices.items()}
    settings = Settings(k=1 + seed % 16, exact=seed % 3 == 0, **drawn)
    found, _ = rig.run(points, queries, settings)
    if settings.exact:
        require_exact(found, points, queries, settings.k)
    # Either mode gives k different points, at their true distances.
    assert all(len(set(row) - {NO_NEIGHBOUR}) == settings.k for row in found.indices.tolist())
    squared = np.square(points[found.indices] - queries[:, None]).sum(axis=2)
    np.testing.assert_array_equal(found.squared_distances, squared)


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize(("count", "k"), [(1, 1), (1, 16), (5, 8), (9, 10)])
def test_small_clouds_are_returned_whole(rig, count, k, exact):
    rng = np.random.default_rng(count)
    points, queries = cloud(rng, "uniform", count), cloud(rng, "uniform", 21)
    found, _ = rig.run(points, queries, Settings(k=k, exact=exact))
    require_exact(found, points, queries, k)
    assert (found.indices[:, count:] == NO_NEIGHBOUR).all()
    assert (found.squared_distances[:, count:] == NO_NEIGHBOUR).all()


def test_identical_points_at_the_greatest_distance(rig):
    points, queries = np.zeros((3000, 3), int), np.array([[MAX_COORDINATE] * 3, [0, 0, 0]])
    found, _ = rig.run(points, queries, Settings(k=16, exact=True))
    assert found.indices.tolist() == [list(range(16))] * 2
    assert found.squared_distances[:, -1].tolist() == [3 * MAX_COORDINATE**2, 0]


def test_one_branch_over_the_most_channels(make_rig):
    rng = np.random.default_rng(0)
    points, queries = cloud(rng, "walk", 3000), cloud(rng, "walk", 100)
    found, _ = make_rig(branches=1, channels=32).run(points, queries, Settings(exact=True))
    require_exact(found, points, queries, 8)


class Job:
    def __init__(self, rig, seed=0):
        rng = np.random.default_rng(seed)
        self.rig, self.points, self.queries = rig, cloud(rng, "walk", 600), cloud(rng, "walk", 600)
        self.tree = build_octree(self.points, 64)
        self.plan = plan_memory(self.tree, 600, 16)
        self.memory = memory_image(self.plan, self.points, self.queries)

    def setup(self, plan=None, **settings):
        return host.setup(self.rig.shape, Settings(**settings), plan or self.plan, 600, 600)

    def run(self, program):
        return self.rig.simulator.run(lite=program, dram=Dram(self.memory), stall_seed=2)


def test_a_tree_is_searched_again_with_another_k(rig):
    job = Job(rig)
    program = job.setup(k=16) + host.command(BUILD) + host.command(SEARCH)
    run = job.run(program + job.setup(k=3) + host.command(SEARCH | EXACT))
    assert run.reads[::3] == [0, 0, 0]
    require_exact(read_results(run.memory, job.plan, 600, 3), job.points, job.queries, 3)


def test_a_new_tree_clears_the_caches(rig):
    job = Job(rig)
    swapped = replace(job.plan, points_at=job.plan.queries_at, queries_at=job.plan.points_at)
    job.memory = np.pad(job.memory, (0, len(job.memory)))
    program = (
        job.setup() + host.command(BUILD | SEARCH) + job.setup(replace(swapped, heap_end=len(job.memory)))
    )
    run = job.run(program + host.command(BUILD | SEARCH | EXACT))
    require_exact(read_results(run.memory, job.plan, 600, 8), job.queries, job.points, 8)


@pytest.mark.parametrize(
    ("register", "value"),
    [(0, 0), (0, 2**19 + 1), (1, 0), (2, 8), (8, 0), (8, 17), (9, 15), (14, 3), (16, 4), (17, 3), (17, 8)],
)
def test_a_setting_out_of_range_is_refused(rig, register, value):
    job = Job(rig)
    run = job.run([*job.setup(), Write(FIRST_SETTING + 4 * register, value), *host.command(BUILD)])
    assert run.reads[0] == REFUSED
    np.testing.assert_array_equal(run.memory, job.memory)


def test_a_full_heap_is_reported_and_leaves_no_tree(rig):
    job = Job(rig)
    short = replace(job.plan, heap_end=job.plan.heap_end - LINE_BYTES)
    program = job.setup(short) + host.command(BUILD | SEARCH) + host.command(SEARCH)
    run = job.run(program + job.setup() + host.command(BUILD))
    assert run.reads[::3] == [HEAP_FULL, REFUSED, 0]
    require_tree(run.memory, job.plan, job.tree)


def test_a_memory_error_is_reported(rig):
    job = Job(rig)
    run = job.run(job.setup(replace(job.plan, results_at=job.plan.heap_end)) + host.command(BUILD | SEARCH))
    assert run.reads[0] == MEMORY_ERROR


def test_the_check_of_the_tree_notices_a_changed_point(rig):
    job = Job(rig)
    memory = job.run(job.setup() + host.command(BUILD)).memory
    memory[job.plan.heap_at :: LINE_BYTES] ^= 1
    with pytest.raises(Mismatch, match="tree differs"):
        require_tree(memory, job.plan, job.tree)
