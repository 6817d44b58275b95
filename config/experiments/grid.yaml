# The grid-inspection experiment; docs/papers/grid.md explains each setting.
data:
  window: 32
  crops: {train: 200, test: 50}
  validation: []
  seeded_photos: 250
search:
  batches: [1, 2, 4, 8, 16, 32]
  crossover: 0.75
  mutation: 0.15
  population_per_variable: 150
  generations: 500
lenet:
  side: 32
  training:
    network: {topology: lenet5}
    learning_rate: 0.015
    weight_decay: 0.1
    mixup: 0.4
    teacher:
      network: {topology: convnet, channels: [16, 32, 64, 64], dense: []}
      learning_rate: 0.008
      weight_decay: 0.2
      bfloat16: true
    whiten: true
    augment: &augment
      flip_horizontal: true
      flip_vertical: true
      transpose: true
      shift: 0.1
      brightness: 0.2
      contrast: 0.3
      colour: 0.1
    prune: {share: 0.75, block: 16, distillation: 1}
    fine_tune: {distillation: 1}
  hardware:
    device: xc7z020
    # Real multipliers, as in the paper, and not adders written for these weights.
    folding: {conv0: {arithmetic: tables}, conv1: {arithmetic: tables}}
alexnet:
  side: 227
  training:
    network: {topology: alexnet}
    learning_rate: 0.001
    weight_decay: 0.2
    whiten: true
    bfloat16: true
    augment: *augment
    prune: {share: 0.9375, block: 16, learning_rate: 0.0001, distillation: 1}
    fine_tune: {distillation: 1, shape_rounding: true}
  hardware:
    device: xc7z045
    folding: {conv1: {source: dram}, conv2: {source: dram}, conv3: {source: dram}, conv4: {source: dram}}

quick:
  data:
    source: seeded
    crops: {train: 48, test: 12}
    seeded_photos: 60
  search: {population_per_variable: 4, generations: 20, batches: [1, 2]}
  lenet:
    seeds: [0]
    training:
      epochs: 6
      teacher: {epochs: 6}
      prune: {epochs: 2}
      fine_tune: {epochs: 1}
    hardware:
      max_resources: {lut: 9000, dsp: 24}
      frames_per_second: 5000
    designs:
      before: {model: w8a8-unpruned, crops: 6, hardware: {unrolling: uniform}}
      after: {model: w8a8, crops: 6, hardware: {batch: 2}, synthesise: true}
  alexnet:
    side: 67
    seeds: [0]
    training:
      network: {narrowing: 16}
      learning_rate: 0.01
      bfloat16: false
      epochs: 6
      prune: {share: 0.75, block: 8, epochs: 2}
      fine_tune: {epochs: 0}
    hardware:
      max_resources: {lut: 12000, dsp: 24}
      frames_per_second: 5000
    designs:
      after: {model: w8a8, crops: 6, hardware: {batch: 2}}

paper:
  data:
    source: insulator-defect
  lenet:
    seeds: [0, 1, 2]
    training:
      epochs: 240
      teacher: {epochs: 80}
      prune: {epochs: 30}
      fine_tune: {epochs: 3}
    designs:
      before: {model: w8a8-unpruned, crops: 24, hardware: {unrolling: uniform}, synthesise: true}
      plain_dram: {model: w8a8-unpruned, crops: 24, hardware: {unrolling: uniform, dram: dense}}
      unrolling_alone: {model: w8a8-unpruned, crops: 24, hardware: {dram: dense}}
      pruning_alone: {model: w8a8, crops: 24, hardware: {unrolling: uniform, dram: dense}}
      batching_alone: {model: w8a8-unpruned, crops: 24, hardware: {unrolling: uniform, batch: 4}}
      # The fastest design gains 2% for a third more multipliers in one layer, which mostly idle.
      after: {model: w8a8, crops: 200, hardware: {batch: 4, frames_per_second: 125000}, synthesise: true}
      four_bits: {model: w4a4, crops: 24, hardware: {batch: 8}, synthesise: true}
  alexnet:
    seeds: [0]
    training:
      epochs: 32
      prune: {epochs: 3}
      fine_tune: {epochs: 1, batches: 6}
    designs:
      before:
        model: w8a8-unpruned
        crops: 4
        hardware: {unrolling: uniform, dram: dense, stalled_frames: 1}
        synthesise: true
      after:
        model: w8a8
        crops: 25
        hardware: {batch: 4, frames_per_second: 375, stalled_frames: 5}
        synthesise: true
