title: Benchmark against stock FINN
source: FINN+'s published runs, BNN-PYNQ and alkaid 0.8.2.
method: >-
  Both sides are built for xc7z020, simulated and synthesised by the same tools. The baseline is FINN's RTL kernels at
  their best folding; its HLS kernels need Vivado. A FINN design that does not fit by Yosys's count is credited with
  its speed all the same. FINN+'s published cycles are from Vivado runs on a larger part that were not folded to fill
  this one, and the LUTs beside them are Vivado's. The CNVs have random weights. The TFCs are limited by the default
  128-bit input. The jet tagger's latency is longer than alkaid's, as each layer ends in a queue and adders in DSPs take
  more stages. The cost model's constants come from Yosys runs on single kernels and random layers, adjusted on all
  but the held-out networks, which are its test. Four rows need model files; `model_folders` names where they are.
targets:
  - {metric: speedup_geomean, at_least: 2}
  - {metric: speedup_min, at_least: 1}
  - {metric: cycles_per_frame_three_convs_case, at_most: 579}
  - {metric: cycles_per_frame_cnv_w1a1, at_most: 12000}
  - {metric: cycles_per_frame_cnv_w2a2, at_most: 24000}
  - {metric: cycles_per_frame_tfc_w1a1, at_most: 8}
  - {metric: cycles_per_frame_tfc_w2a2, at_most: 16}
  - {metric: lut_jet_tagging, at_most: 18000}
tables: [speed, resources, published]
# By row of the `published` setting.
figures:
  three_convs_case: {source: "stock FINN's best estimate on xc7z020", cycles_per_frame: 1158}
  cnv_w1a1: &finn_cnv
    source: FINN+'s published run
    cycles_per_frame: 34145
    lut: 26072
    lut_source: "Vivado, for BNN-PYNQ's CNV on xc7z020"
  cnv_w2a2: {<<: *finn_cnv, cycles_per_frame: 130761, lut: 37302}
  tfc_w1a1: {source: FINN+'s published run, cycles_per_frame: 70}
  tfc_w2a2: {source: FINN+'s published run, cycles_per_frame: 70}
  jet_tagging:
    source: "alkaid 0.8.2, without DSPs"
    cycles_per_frame: 1
    latency_cycles: 10
    lut: 23670
    lut_source: Yosys
