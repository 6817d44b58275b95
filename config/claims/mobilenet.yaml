title: MobileNetV2
source: An unsigned engineering article on MobileNetV2 on a Zynq-7020, for a farm drone.
method: >-
  timm's pretrained MobileNetV2 is quantised to int8 with Brevitas, calibrated on 100 ImageNet validation photos
  and scored on 600 others by the engine's bit-exact model. Times are counted in RTL simulation against the
  DRAM model, from pixels in DRAM to logits in DRAM, at a nominal 100 MHz on the xc7z020. The farm's network is
  fine-tuned and pruned on PlantVillage's potato leaves. Every other network and size runs on the same RTL.
targets:
  - {metric: latency_ms, at_most: 8.2}
  - {metric: accuracy_loss_points, at_most: 1}
  - {metric: top1_agreement, at_least: 0.95}
  - {metric: fits, at_least: 1}
  - {metric: clock_mhz, at_least: 100}
  - {metric: photos_on_rtl, at_least: 5}
  - {metric: second_network_photos_on_rtl, at_least: 1}
tables: [models, stages, optimisations, resources]
claims:
  - claim: Time for one frame, without preprocessing
    value: 49.3
    metric: latency_ms
    better: lower
    headline: MobileNetV2 latency
    note: Ours includes normalisation. The best published time that we found on this part is 16.4 ms (MSD, FCCM 2023).
  - claim: Preprocessing
    value: 5.2 ms
    verdict: not comparable
    note: Ours normalises pixels as they load, within the first convolution's time, and does not resize them.
  - {claim: First convolution, value: 8.7, metric: first_convolution_ms, better: lower, note: Ours includes normalisation and the first depthwise layer.}
  - {claim: Blocks 1-3, value: 15.3, metric: early_blocks_ms, better: lower, note: Taken as the first three sequences of inverted residuals.}
  - {claim: Blocks 4-6, value: 22.1, metric: late_blocks_ms, better: lower, note: Ours includes the seventh sequence.}
  - {claim: Classifier, value: 3.2, metric: classifier_ms, better: lower, note: Ours includes the last convolution and pooling.}
  - claim: Throughput in GOPS
    value: 42.3
    metric: gops
    better: higher
    note: Its 0.6 G operations in 54.5 ms are 11 GOPS, so 42.3 is at best a peak. Ours is sustained.
  - {claim: Clock in MHz, value: 100, metric: clock_mhz, better: higher, note: Nominal; no open tool routes this part.}
  - {claim: LUTs, value: 28560, metric: lut, better: lower, note: "We spend LUTs on multipliers, for speed."}
  - {claim: Flip-flops, value: 32415, metric: ff, better: lower}
  - {claim: DSPs, value: 140, metric: dsp, better: lower, note: A third of ours requantise.}
  - {claim: Block RAM in bram36, value: 60, metric: bram36, better: lower, note: Its 120 BRAM18.}
  - {claim: Two int8 products in a DSP, verdict: reproduced}
  - {claim: "Pointwise and depthwise engines, weight prefetch, scatter-gather DMA and an instruction decoder", verdict: reproduced, note: "Our tiles are bands of whole rows, not 8x8."}
  - claim: DSP use of the depthwise engine
    value: 0.78
    verdict: not comparable
    note: Our depthwise multipliers are LUTs that work beside the array's DSPs. The layers table gives the use of both.
  - {claim: Float size in MB, value: 13.5, metric: float_mib, better: lower}
  - {claim: Int8 size in MB, value: 3.4, metric: int8_mib, better: lower}
  - {claim: M MAC a frame, value: 300, metric: mmacs, better: lower}
  - {claim: Points lost to int8, value: 0.2, metric: accuracy_loss_points, on_data: true, verdict: not comparable, note: Its photos are not given. See our interval.}
  - {claim: Pruned M MAC a frame, value: 210, metric: pruned_mmacs, better: lower}
  - {claim: Pruned size in MB, value: 2.1, metric: pruned_mib, verdict: not comparable, note: Ours has 3 classes.}
  - {claim: Points lost to pruning and int8, value: 1.1, metric: pruned_loss_points, on_data: true, verdict: not comparable, note: "Other photos; one of our 84 is 1.2 points."}
  - {claim: Share of memory bandwidth at 224x224, value: 0.87, metric: bandwidth_use, better: lower, note: "Of the DRAM model's 2 GB/s, with frames back to back."}
  - claim: Share of memory bandwidth at 192x192
    value: 0.64
    metric: smaller_input_bandwidth_use
    better: lower
    note: Ours does not fall. Most of our traffic is weights, which a shorter frame reads in less time.
  - {claim: Points lost at 192x192, value: 0.3, metric: smaller_input_loss_points, on_data: true, verdict: not comparable, note: "Other photos, and no training at that size."}
  - {claim: Field accuracy, value: 0.982, metric: farm_accuracy, on_data: true, verdict: not comparable, note: "Ours are single leaves on a plain background, not drone views."}
  - {claim: Power, value: "2.3 W, and under 3.5 W in the field", verdict: not measurable here}
  - {claim: Against software on the Cortex-A9, value: 9 to 21 times the speed and 17 times the energy efficiency, verdict: not measurable here}
  - {claim: Flight time and cost, value: "15% longer at 192x192, and 60% cheaper than a Jetson TX2", verdict: not measurable here}
