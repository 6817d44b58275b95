title: Event-camera detector
source: >-
  A laboratory's overview of its neuromorphic systems, which gives no figures. Those here are Lien and Chang's
  (arXiv 2205.00778), for the same techniques on an ASIC.
method: >-
  Scenes of 346x260 are composed from N-MNIST recordings (Orchard et al., 2015): the digits' events are real, while
  their places, drift and boxes and the background noise are synthetic. Test scenes hold only the 100 test recordings,
  each several times, so one misread recording can move mAP by a point or more. mAP is pycocotools'. The float twin is
  the same spiking network, unpruned, with four steps in every layer and as many updates as the final network. One
  design for xc7z020, at a nominal 100 MHz, runs the three 8-bit networks. Every test scene of the final one runs
  through its RTL, from events to the head's outputs; boxes are decoded on the host. Cycles lie between the ends of
  frames. Weight memory counts masks, values, biases and thresholds. Switching activity is the number of accumulator
  updates, from the RTL's counters; without gating, every weight that is offered would update every lane.
targets:
  - {metric: map50, at_least: 0.75}
  - {metric: map50_drop, at_most: 3}
  - {metric: sparse_speedup, at_least: 4}
  - {metric: weight_memory_percent, at_most: 35}
  - {metric: frames_per_second, at_least: 100}
  - {metric: fits, at_least: 1}
  - {metric: meets_clock, at_least: 1}
tables: [techniques, layers, resources]
claims:
  - claim: Fine-grained pruning makes the spiking network sparser
    metric: weight_density_percent
    verdict: reproduced
    note: Ours is the share of weights that are not zero.
  - claim: Mixed time steps cut the number of operations
    metric: mixed_steps_speedup
    verdict: reproduced
    note: Ours is the gain in cycles over the pruned network with four steps in every layer.
  - claim: Mixed time steps extract features more precisely
    verdict: missed
    note: At the paper's scale, fewer early steps cost mAP here. The table of techniques shows how much.
  - claim: Bit masks compress the sparse weights
    metric: weight_memory_percent
    verdict: reproduced
  - claim: Skipping zeros shortens the latency
    metric: sparse_speedup
    verdict: reproduced
    note: Ours includes the mixed time steps.
  - claim: Gating zero activations lowers the processing elements' dynamic power
    metric: gated_updates_percent
    verdict: not measurable here
    note: Power is not measured. Ours is the share of accumulator updates that gating removes.
  - claim: mAP
    value: 0.715
    metric: map50
    verdict: not comparable
    on_data: true
    note: Other data, and a much easier task here.
  - claim: Frames/s
    value: 29
    metric: frames_per_second
    verdict: not comparable
    note: Theirs is another network at 1024x576, on a 500 MHz ASIC.
