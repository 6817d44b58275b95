# Figures that the benchmark does not measure, by row of its `published` setting.
# FINN+'s runs used Vivado and HLS kernels on a larger RFSoC part, and were not folded to fill xc7z020.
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
