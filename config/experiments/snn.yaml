# The spiking many-core chip; docs/papers/snn.md explains it. noc.yaml and riscv.yaml hold its other parts' settings.
device: xc7z045
clock_mhz: 100
seed: 0
mapper: dp
# A chip takes cores, neurons, axons, synapses, words and riscv. `showcase` runs what no trained network uses.
chips:
  main: {cores: 16}
  showcase: {cores: 4, neurons: 32, axons: 64, synapses: 64, words: 64, riscv: true}
# Each network's hidden layers are followed by ten read-out neurons. One without a leak runs in ANN mode.
# `samples` of the test split run on the RTL, and the first `stalled` of them also with random stalls.
# `tiles` fixes the rows, columns and channels that one core takes of each of the first layers.
networks:
  mnist:
    data: mnist
    chip: main
    layers: [{dense: 240}]
    steps: 4
    leak: 64
    learning_rate: 0.004
    spike_cost: 0.1
    tiles: []
  nmnist:
    data: nmnist
    steps: 9
    leak: 64
    learning_rate: 0.01
    spike_cost: 0.1
  ann:
    data: mnist
    chip: main
    layers: [{conv: 16, kernel: 5, stride: 2}, {conv: 16, kernel: 3, stride: 2}]
    steps: 1
    learning_rate: 0.01
    tiles: []

quick:
  recordings: false
  synthesise: null
  showcase_steps: 100
  networks:
    mnist: {epochs: 3, samples: 50, stalled: 5}
    nmnist:
      chip: main
      layers: [{conv: 16, kernel: 6, stride: 4}, {conv: 16, kernel: 3, stride: 2, padding: 1}]
      tiles: []
      epochs: 10
      samples: 20
      stalled: 2
    ann: {epochs: 1, samples: 10, stalled: 2}

paper:
  recordings: true
  synthesise: main
  showcase_steps: 1000
  chips:
    main: {riscv: true}
    large: {cores: 64}
  networks:
    mnist: {epochs: 40, samples: 1000, stalled: 100}
    nmnist:
      chip: large
      layers:
        - {conv: 16, kernel: 4, stride: 2}
        - {conv: 16, kernel: 2, stride: 2}
        - {conv: 32, kernel: 3, stride: 2, padding: 1}
      tiles: [[4, 4, 16], [2, 2, 16], [1, 1, 32]]
      epochs: 150
      samples: 100
      stalled: 5
    ann: {epochs: 15, samples: 1000, stalled: 20}
