# The underwater experiment; docs/papers/underwater.md explains each setting.
data:
  least_cover: 0.6
  validation_share: 0.1
  seeded_photos: {train: 150, test: 12}
raster:
  cell: 6
  pixels_per_beat: 4
bits: 8
sweep: [2, 4]
training:
  network: {topology: convnet, channels: [8, 4, 4], dense: [64, 32], dropout: 0.5}
  learning_rate: 0.008
  weight_decay: 0.2
  whiten: true
  augment: {flip_horizontal: true, shift: 0.25, brightness: 0.2, contrast: 0.3, colour: 0.1}
  fine_tune: {learning_rate: 0.01, distillation: 1}
hardware:
  device: xc7z020
board:
  pixels_per_beat: 2
  frames: 8

quick:
  data:
    source: seeded
  raster: {width: 384, height: 216}
  seeds: [0]
  synthesise_sweep: false
  training:
    epochs: 10
    fine_tune: {epochs: 2}
  hardware:
    # The same cycles per pixel as at full size.
    frames_per_second: 4500
  board: {route: false, frames_per_second: 2250}

paper:
  data:
    source: suim
  raster: {width: 1920, height: 1080}
  seeds: [0, 1, 2]
  synthesise_sweep: true
  training:
    epochs: 50
    fine_tune: {epochs: 4}
  hardware:
    frames_per_second: 180
  board: {route: true, frames_per_second: 90}
