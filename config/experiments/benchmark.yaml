# The tuned kernels against stock FINN's RTL kernels on the same networks. docs/papers/benchmark.md has the method.
seed: 0
# Folders to search for the models under `published` that name a file. A row without its file is left out.
model_folders: []

quick:
  samples: 4
  # Part of the chip, so that it limits a small network.
  settings: {max_resources: {lut: 3000, dsp: 8}}
  networks:
    small:
      input: [2, 8, 8]
      input_bits: 4
      weight_bits: 3
      activation_bits: 3
      layers: [{conv: 8, kernel: 3}, {pool: 2}, {dense: 4}]
  published: {}

paper:
  samples: 8
  settings: {}
  # A convolution or dense layer is followed by batch norm and a quantised ReLU, unless it is the last.
  networks:
    three_convs:
      input: [3, 32, 32]
      weight_bits: 4
      activation_bits: 4
      layers:
        - {conv: 8, kernel: 3, padding: 1}
        - {conv: 16, kernel: 3, padding: 1, stride: 2}
        - {conv: 16, kernel: 3, padding: 1, stride: 2}
        - {dense: 4}
    pooled_8bit:
      input: [3, 24, 24]
      weight_bits: 8
      activation_bits: 8
      layers:
        - {conv: 16, kernel: 3, padding: 1}
        - {pool: 2}
        - {conv: 32, kernel: 3, padding: 1}
        - {pool: 2}
        - {dense: 10}
    digits_2bit:
      input: [1, 28, 28]
      weight_bits: 2
      activation_bits: 2
      layers:
        - {conv: 16, kernel: 3}
        - {conv: 32, kernel: 3}
        - {pool: 2}
        - {conv: 32, kernel: 3}
        - {pool: 2}
        - {dense: 10}
    perceptron_3bit:
      input: [256]
      input_bits: 4
      weight_bits: 3
      activation_bits: 3
      layers: [{dense: 256}, {dense: 128}, {dense: 10}]
    sequence_6bit:
      held_out: true
      input: [2, 256]
      weight_bits: 6
      activation_bits: 6
      layers:
        - {conv: 24, kernel: 7, padding: 3}
        - {pool: 2}
        - {conv: 32, kernel: 5, padding: 2}
        - {pool: 4}
        - {conv: 48, kernel: 3}
        - {dense: 8}
    rectangle_w3a5:
      held_out: true
      input: [3, 24, 40]
      weight_bits: 3
      activation_bits: 5
      layers:
        - {conv: 12, kernel: 5, padding: 2, stride: 2}
        - {conv: 24, kernel: 3, padding: 1}
        - {conv: 32, kernel: 3, padding: 1, stride: 2}
        - {dense: 6}
  # Built on the tuned path only, and set beside config/claims/benchmark.yaml.
  published:
    three_convs_case: {file: three_convs.onnx}
    cnv_w1a1: {cnv_bits: 1}
    cnv_w2a2: {cnv_bits: 2}
    tfc_w1a1: {file: TFC_1W1A.onnx}
    tfc_w2a2: {file: TFC_2W2A.onnx}
    jet_tagging:
      file: qkeras_jettagging.onnx
      settings:
        input_type: {bits: 6, signed: true, fraction_bits: 3}
        max_resources: {lut: 18000}
