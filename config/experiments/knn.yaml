# Nearest-neighbour search in LiDAR scans; docs/papers/knn.md explains it.
# The part only chooses Yosys's family of cells.
device: xc7z045
max_clock_mhz: 250
seed: 0
# The registers of every search, where a study does not vary them.
search: {k: 8}

quick:
  design: {branches: 2, channels: 2}
  # A pair is [points, queries], or one scan that is cut in disjoint halves. A number is a modelled scan.
  pairs:
    modelled street 0-1: [0, 1]
    modelled street 4-5: [4, 5]
    modelled street 20: [20]
  scored: modelled street 4-5
  scenes: [modelled street 20]
  # Drawn from each cloud of a pair. The study of sizes ends with whole scans.
  points: 2000
  sizes: [2000, 8000]
  neighbours: [1, 8, 16]
  channels: [1, 2]
  reaches: [0, 10, 24]
  # Of the libraries on the CPU.
  tolerances: [0.5, 2]
  tuning:
    pairs: [modelled street 0-1]
    changes: [{leaf_points: 32}]
  # Whether the run is ParallelNN's: it then shows the paper's figures, and synthesises every design.
  comparable: false

paper:
  design: {branches: 6, channels: 16}
  pairs:
    KITTI scans 0-1: [data/kitti-sequence/data/000000.bin, data/kitti-sequence/data/000001.bin]
    KITTI scans 2-3: [data/kitti-sequence/data/000002.bin, data/kitti-sequence/data/000003.bin]
    KITTI scans 4-5: [data/kitti-sequence/data/000004.bin, data/kitti-sequence/data/000005.bin]
    KITTI object 0: [data/kitti-object/data/object/training/velodyne/000000.bin]
    KITTI object 1: [data/kitti-object/data/object/training/velodyne/000001.bin]
    KITTI object 2: [data/kitti-object/data/object/training/velodyne/000002.bin]
  scored: KITTI scans 4-5
  scenes: [KITTI object 0, KITTI object 1, KITTI object 2]
  points: 30000
  sizes: [10000, 20000, 30000, 60000, 90000]
  neighbours: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16]
  channels: [1, 2, 4, 8, 16, 32]
  reaches: [0, 2, 4, 6, 8, 10, 12, 16, 24, 32]
  tolerances: [0.1, 0.2, 0.3, 0.4, 0.5, 0.75, 1, 2, 4]
  tuning:
    pairs: [KITTI scans 0-1, KITTI scans 2-3]
    changes:
      - {reach: 8}
      - {leaf_points: 32}
      - {group_size: 8}
      - {span: 1024}
      - {span: 32767}
      - {chunk_lines: 8}
  comparable: true
