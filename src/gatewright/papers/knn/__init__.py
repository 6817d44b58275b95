"""Nearest-neighbour search in LiDAR scans, beside ParallelNN and k-d tree libraries."""
