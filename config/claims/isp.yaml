title: Time-of-flight ISP
source: A laboratory's overview of its neuromorphic systems.
method: >-
  The design fits xc7z020, at a nominal 75 MHz, with the four-port DRAM model. Cycles lie between the ends of three
  frames in RTL simulation, and reads include the per-pixel pattern. The CPU's time is one thread of the NumPy version,
  the best of three frames. Fixed point is compared with float64 after both filters, over the pixels that both hold
  valid; rounding to whole mm alone gives 0.29 mm. The real captures (Su et al., CVPR 2018) are compared before
  filtering with their authors' distance, whose 20 mm steps alone give a median difference of 5 mm. Their bias is the
  mean difference where the wraps agree. One to six frequencies are tried on the sensor model at 640x480, unfiltered,
  with one seed. Dim light is an eighth of the signal, and a wrap is wrong when the error passes half of the shortest
  wrap; the RMS error leaves wrong wraps out. The whole scene lies beyond the range of one frequency.
targets:
  - {metric: frames_per_second, at_least: 60}
  - {metric: fixed_point_rms_mm, at_most: 1}
  - {metric: captures_median_difference_mm, at_most: 5.5}
  - {metric: captures_bias_mm, at_least: -2, at_most: 2}
tables: [speed, resources, captures, frequencies]
claims:
  - {claim: "Depth, intensity and point cloud at 1280x960, frames/s", value: 30, metric: frames_per_second, better: higher, headline: Time-of-flight ISP}
  - {claim: "Clock, MHz", value: 75, metric: clock_mhz, better: higher, note: "Ours is nominal: the part cannot be routed."}
  - claim: Cascaded fusion of up to six modulation frequencies
    metric: depth_rms_mm
    verdict: reproduced
    note: The overview gives no error. Ours is the RMS error with six frequencies.
  - claim: Multipath detection for each pixel
    metric: multipath_recall_percent
    verdict: reproduced
    note: The overview gives no rate. Ours is the recall with six frequencies.
  - {claim: "Frame buffering for different sensors; calibration, enhancement and post-processing", verdict: reproduced}
  - {claim: Energy efficiency against a CPU, value: 53 to 55 times, verdict: not measurable here, note: Power is not measured.}
