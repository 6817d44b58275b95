title: MLPerf Tiny
source: MLCommons' published results of MLPerf Tiny, v1.1 (fpgaConvNet, closed division) and v1.3 (Qualcomm).
method: >-
  The four int8 reference models, unchanged, are built for xc7z020 with `optimise: latency`. The published times were
  taken on a board and include the host's share. Ours are cycles in RTL simulation, from the first input beat to the
  last output beat, at a nominal clock: no design was placed or routed, and the final softmax and all transfers are
  left to the host. A design fits if it takes at most 80% of the LUTs by Yosys's count, has carry cells in at most 70%
  of the slices, and leaves 5% of the block RAM. `mismatches` counts the inputs on which any of the RTL's output codes
  differs from LiteRT's reference kernels. The 500 CIFAR-10 images are those that the model was calibrated on.
targets:
  - {metric: resnet8_latency_us, at_most: 160}
  - {metric: kws_latency_us, at_most: 60}
  - {metric: vww_latency_us, at_most: 240}
  - {metric: anomaly_latency_us, at_most: 30}
  - {metric: mismatches, at_most: 0}
  - {metric: fits, at_least: 1}
tables: [latency, resources, outputs]
claims:
  - claim: Image classification (ResNet-8), µs
    value: 411
    metric: resnet8_latency_us
    better: lower
    headline: ResNet-8
    note: fpgaConvNet on a board with the same part, at 143 MHz. Ours is simulated.
  - claim: Keyword spotting (DS-CNN), µs
    value: 324
    metric: kws_latency_us
    better: lower
    headline: keywords
    note: fpgaConvNet on a board with the same part, at 143 MHz. Ours is simulated.
  - claim: Visual wake words (MobileNet), µs
    value: 9490
    metric: vww_latency_us
    better: lower
    note: fpgaConvNet on a board with the same part, at 111 MHz. Ours is simulated.
  - claim: Visual wake words on a larger part, µs
    value: 720
    metric: vww_latency_us
    better: lower
    headline: wake words
    note: On a board with xc7z045. Ours is simulated, for xc7z020.
  - claim: Anomaly detection (autoencoder), µs
    value: 68
    metric: anomaly_latency_us
    better: lower
    note: On a board with a Snapdragon, which is no FPGA. Ours is simulated.
