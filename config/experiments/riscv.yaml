# The spiking chip's RISC-V neuron unit; docs/papers/riscv.md explains each setting.
device: xc7z020
code_words: 1024
data_words: 2048
neurons:
  lif: {source: lif}

quick:
  milliseconds: 30
  synthesise: false

paper:
  milliseconds: 100
  synthesise: true
