# Written by `make results`: the CPU time of each experiment at the scale `paper`.
cpu_minutes:
  benchmark: 18
  detector: 9
  grid: 32
  isp: 5
  knn: 11
  mlperf: 16
  mobilenet: 11
  snn: 17
  trainer: 9
  underwater: 19
