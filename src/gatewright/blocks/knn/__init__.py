"""Nearest-neighbour search in point clouds: an octree built and searched in RTL, over HBM."""
