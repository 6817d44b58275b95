# Object detection on event-camera recordings; docs/papers/detector.md explains it.
device: xc7z020
clock_mhz: 100
# The events of one frame.
window_us: 100000
# Spike frames that each layer convolves, the head last. Each is a multiple of the one before.
steps: [2, 2, 4, 4, 4]
# The share of the weights that pruning keeps.
density: 0.21
# Your own, in place of `scenes`: {events: FOLDER, boxes: FOLDER, classes: [NAME, ...]}.
recordings: null
scenes:
  seed: 0
  noise_hz: 0.5
  drift_pixels_per_second: 30
training:
  seed: 0
  crop: 80
  batch: 8

quick:
  sensor: [96, 64]
  lanes: 24
  layers:
    - {channels: 12, stride: 2}
    - {channels: 16, stride: 2}
    - {channels: 24, stride: 1}
    - {channels: 24, stride: 1}
  scenes: {digits_from: simulated, digits: [2, 4], validation: 10, test: 20}
  training:
    learning_rate: 0.015
    updates: {start: 200, quantised: 10, pruned: 150, mixed: 150}
  frames: {stalled: 2, compared: 3, final: 20}

paper:
  sensor: [346, 260]
  lanes: 484
  layers:
    - {channels: 32, stride: 2}
    - {channels: 56, stride: 2}
    - {channels: 72, stride: 1}
    - {channels: 64, stride: 1}
  scenes: {digits_from: nmnist, digits: [4, 16], validation: 60, test: 100}
  training:
    learning_rate: 0.005
    updates: {start: 2500, quantised: 100, pruned: 2500, mixed: 3000}
  # Test scenes through the RTL: with stalls, for the networks that are compared, and for the final one.
  frames: {stalled: 2, compared: 3, final: 100}
