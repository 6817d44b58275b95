# The time-of-flight ISP; docs/papers/isp.md explains it. Sensors are named after their files in config/sensors.
device: xc7z020
clock_mhz: 75
seed: 0
# Modelled sensors that run on the one RTL. The first gives frames_per_second and tries the strategies.
profiles: [sxga_dual, vga_six]
# Depth frames of each; the frame rate is taken between their ends.
frames: 3
# Ways to buffer, each laid over the first profile's own.
strategies:
  - {layout: planar}
  - {chunk_pixels: 512}
  - {layout: planar, chunk_pixels: 512}
  - {frames: 1}
# The sensor whose first one, two, ... frequencies show what each one adds.
study: vga_six
# Your own, as NAME: {frames: FILE.npy, sensor: FILE.yaml}.
recordings: {}

quick:
  shrink: 5
  captures: false

paper:
  shrink: 1
  captures: true
