title: LiDAR nearest-neighbour search
source: ParallelNN (HPCA 2023), from a laboratory's overview and a later paper's comparison table.
method: >-
  The tree is built on 30,000 points of KITTI scan 4 and answers 30,000 of scan 5 with k = 8. Points are drawn with a
  seed and kept in scan order; the other scenes are cut in disjoint halves. Settings were chosen on scans 0 to 3.
  Cycles run from points in HBM to results in HBM, with cold caches, in RTL simulation over the DRAM model. Times are
  at the nominal clock at which the longest logic path takes 60% of the period. `recall` is against the exact
  neighbours on the scans' own coordinates, so it pays for rounding to 15 bits too; `fixed_point_recall` does not.
  The baseline is the same RTL with one branch and one channel, one query at a time, no cache and bursts of one word.
  Resources are Yosys's 7-series cells for building, searching and the switch to the channels, without an HBM
  controller. The CPU's time is one thread of the faster of pykdtree and SciPy, at no less recall.
targets:
  - {metric: total_ms, at_most: 1.25}
  - {metric: recall, at_least: 0.95}
  - {metric: lut, at_most: 141000}
  - {metric: dsp, at_most: 480}
  - {metric: bram36, at_most: 256}
  - {metric: whole_scan_points, at_least: 120000}
  - {metric: growth_over_n_log_n, at_most: 1}
tables: [scenes, techniques, resources, cpu]
claims:
  - claim: Build on 30,000 points and answer 30,000 queries, ms
    value: 2.5
    metric: total_ms
    better: lower
    on_data: true
    headline: LiDAR neighbour search
    note: Ours is simulated at a nominal clock; theirs ran on a board. Their k and recall are not given.
  - {claim: "Build, ms", value: 0.5, metric: build_ms, better: lower, on_data: true}
  - {claim: "Search, ms", value: 2.0, metric: search_ms, better: lower, on_data: true}
  - {claim: LUTs, value: 141000, metric: lut, better: lower, on_data: true, note: "Theirs cover the search alone, ours everything."}
  - {claim: DSPs, value: 480, metric: dsp, better: lower, on_data: true}
  - claim: Speed against its own baseline
    value: 27
    metric: speedup_over_baseline
    verdict: not comparable
    note: Each design has its own baseline.
  - claim: Speed against a CPU, at best
    value: 107.7
    metric: speedup_over_cpu
    verdict: not comparable
    note: Another CPU and library.
  - claim: Multi-channel cache over HBM, depth-first construction with trace-coded queues, keyframe scheduling, conflict-free search
    verdict: reproduced
    note: Designed from the overview's description, so the details are our own.
  - {claim: "Speed against a GPU, at best", value: 12.1 times, verdict: not measurable here, note: No GPU is timed.}
  - {claim: Speed against the previous design, value: 11.4 times, verdict: not measurable here, note: That design is not built.}
  - {claim: Energy efficiency against a CPU and a GPU, value: 73.6 and 31.1 times, verdict: not measurable here, note: Power is not measured.}
