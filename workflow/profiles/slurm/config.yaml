# gatewright run --workflow-profile slurm; see docs/guide/clusters.md.
executor: slurm
jobs: 100
# It works without an accounting database; the executor turns to sacct if SLURM forgets jobs too soon.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 10
rerun-incomplete: true
scheduler: greedy
# A shared file system may be slow to show another node's files.
latency-wait: 60
# A job that runs out of memory or time is tried again, with twice and then three times as much.
retries: 2
default-resources:
  mem_mb: attempt * 2000
  runtime: attempt * 60
# `make results` writes the rest from measurements.
set-resources:
  benchmark_network: {mem_mb: attempt * (1700 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  benchmark_tables: {mem_mb: attempt * (800 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  bitstream: {mem_mb: attempt * (1500 + 3 * int(input.size_mb)), runtime: attempt * (7 + int(input.size_mb) // 4)}
  build_metrics: {mem_mb: attempt * (800 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  detector_design: {mem_mb: attempt * (800 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  detector_score: {mem_mb: attempt * (1700 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  detector_simulate: {mem_mb: attempt * (900 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  detector_simulator: {mem_mb: attempt * (900 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  detector_synthesise: {mem_mb: attempt * (900 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  detector_tables: {mem_mb: attempt * (800 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  detector_train: {mem_mb: attempt * (1800 + 3 * int(input.size_mb)), runtime: attempt * (9 + int(input.size_mb) // 4)}
  engine_run: {mem_mb: attempt * (1000 + 3 * int(input.size_mb)), runtime: attempt * (6 + int(input.size_mb) // 4)}
  fine_tune: {mem_mb: attempt * (6400 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  fold: {mem_mb: attempt * (4700 + 3 * int(input.size_mb)), runtime: attempt * (11 + int(input.size_mb) // 4)}
  grid_crops: {mem_mb: attempt * (1100 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  grid_inputs: {mem_mb: attempt * (1000 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  grid_searches: {mem_mb: attempt * (2100 + 3 * int(input.size_mb)), runtime: attempt * (8 + int(input.size_mb) // 4)}
  grid_tables: {mem_mb: attempt * (1000 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  isp_accuracy: {mem_mb: attempt * (1100 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  isp_captures: {mem_mb: attempt * (800 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  isp_cpu: {mem_mb: attempt * (1200 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  isp_design: {mem_mb: attempt * (800 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  isp_model_sensor: {mem_mb: attempt * (1200 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  isp_process: {mem_mb: attempt * (1500 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  isp_simulator: {mem_mb: attempt * (900 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  isp_speeds: {mem_mb: attempt * (1500 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  isp_synthesise: {mem_mb: attempt * (1000 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  isp_tables: {mem_mb: attempt * (800 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  knn_cpu: {mem_mb: attempt * (900 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  knn_design: {mem_mb: attempt * (800 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  knn_simulator: {mem_mb: attempt * (1100 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  knn_study: {mem_mb: attempt * (1100 + 3 * int(input.size_mb)), runtime: attempt * (7 + int(input.size_mb) // 4)}
  knn_synthesise: {mem_mb: attempt * (2800 + 3 * int(input.size_mb)), runtime: attempt * (7 + int(input.size_mb) // 4)}
  knn_tables: {mem_mb: attempt * (800 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  lower: {mem_mb: attempt * (7200 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  mlperf_compare: {mem_mb: attempt * (800 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  mlperf_model: {mem_mb: attempt * (800 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  mlperf_tables: {mem_mb: attempt * (800 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  mobilenet_farm: {mem_mb: attempt * (6200 + 3 * int(input.size_mb)), runtime: attempt * (6 + int(input.size_mb) // 4)}
  mobilenet_general: {mem_mb: attempt * (3600 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  mobilenet_samples: {mem_mb: attempt * (800 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  mobilenet_score: {mem_mb: attempt * (1900 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  mobilenet_second: {mem_mb: attempt * (3200 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  mobilenet_tables: {mem_mb: attempt * (800 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  noc_bench_simulator: {mem_mb: attempt * (1100 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  noc_curves: {mem_mb: attempt * (1200 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  noc_mappers: {mem_mb: attempt * (900 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  noc_prove: {mem_mb: attempt * (1100 + 3 * int(input.size_mb)), runtime: attempt * (11 + int(input.size_mb) // 4)}
  noc_soak: {mem_mb: attempt * (800 + 3 * int(input.size_mb)), runtime: attempt * (7 + int(input.size_mb) // 4)}
  noc_synthesise: {mem_mb: attempt * (900 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  prune: {mem_mb: attempt * (4900 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  riscv: {mem_mb: attempt * (800 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  riscv_design: {mem_mb: attempt * (800 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  riscv_float: {mem_mb: attempt * (800 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  riscv_neuron: {mem_mb: attempt * (800 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  riscv_synthesise: {mem_mb: attempt * (800 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  simulate: {mem_mb: attempt * (3600 + 3 * int(input.size_mb)), runtime: attempt * (19 + int(input.size_mb) // 4)}
  snn_design: {mem_mb: attempt * (1200 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  snn_run: {mem_mb: attempt * (1000 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  snn_showcase: {mem_mb: attempt * (800 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  snn_synthesise: {mem_mb: attempt * (900 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  snn_tables: {mem_mb: attempt * (800 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  snn_traffic: {mem_mb: attempt * (800 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  snn_train: {mem_mb: attempt * (1900 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  stitch: {mem_mb: attempt * (2500 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  synthesise: {mem_mb: attempt * (3300 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  tables: {mem_mb: attempt * (1400 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  train_twin: {mem_mb: attempt * (1600 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  trainer_design: {mem_mb: attempt * (800 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  trainer_problem: {mem_mb: attempt * (800 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  trainer_route: {mem_mb: attempt * (2600 + 3 * int(input.size_mb)), runtime: attempt * (14 + int(input.size_mb) // 4)}
  trainer_simulator: {mem_mb: attempt * (1200 + 3 * int(input.size_mb)), runtime: attempt * (6 + int(input.size_mb) // 4)}
  trainer_software: {mem_mb: attempt * (800 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  trainer_synthesise: {mem_mb: attempt * (800 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  trainer_tables: {mem_mb: attempt * (800 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  trainer_tanh: {mem_mb: attempt * (1000 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  trainer_train: {mem_mb: attempt * (1200 + 3 * int(input.size_mb)), runtime: attempt * (6 + int(input.size_mb) // 4)}
  underwater_board_frames: {mem_mb: attempt * (800 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  underwater_tables: {mem_mb: attempt * (900 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  underwater_tiles: {mem_mb: attempt * (800 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
  write_report: {mem_mb: attempt * (800 + 3 * int(input.size_mb)), runtime: attempt * (5 + int(input.size_mb) // 4)}
set-threads: {benchmark_network: 1, benchmark_tables: 1, bitstream: 1, build_metrics: 1, detector_design: 1, detector_score: 1, detector_simulate: 1,
  detector_simulator: 1, detector_synthesise: 1, detector_tables: 1, detector_train: 1, engine_run: 1, fine_tune: 1, fold: 2, grid_crops: 1,
  grid_inputs: 1, grid_searches: 1, grid_tables: 1, isp_accuracy: 1, isp_captures: 1, isp_cpu: 1, isp_design: 1, isp_model_sensor: 1,
  isp_process: 1, isp_simulator: 1, isp_speeds: 1, isp_synthesise: 1, isp_tables: 1, knn_cpu: 1, knn_design: 1, knn_simulator: 1, knn_study: 1,
  knn_synthesise: 1, knn_tables: 1, lower: 1, mlperf_compare: 1, mlperf_model: 1, mlperf_tables: 1, mobilenet_farm: 1, mobilenet_general: 1,
  mobilenet_samples: 1, mobilenet_score: 1, mobilenet_second: 1, mobilenet_tables: 1, noc_bench_simulator: 1, noc_curves: 1, noc_mappers: 1,
  noc_prove: 1, noc_soak: 1, noc_synthesise: 1, prune: 1, riscv: 1, riscv_design: 1, riscv_float: 1, riscv_neuron: 1, riscv_synthesise: 1,
  simulate: 2, snn_design: 1, snn_run: 1, snn_showcase: 1, snn_synthesise: 1, snn_tables: 1, snn_traffic: 1, snn_train: 1, stitch: 1,
  synthesise: 2, tables: 2, train_twin: 1, trainer_design: 1, trainer_problem: 1, trainer_route: 1, trainer_simulator: 2, trainer_software: 1,
  trainer_synthesise: 1, trainer_tables: 1, trainer_tanh: 1, trainer_train: 2, underwater_board_frames: 1, underwater_tables: 1, underwater_tiles: 1,
  write_report: 1}
