# Nearest-neighbour search on LiDAR scans.
