title: Grid inspection
source: Guo, Liu, Wang, Xu and Wan, a low-power image recognition method for power-grid inspection faults.
method: >-
  LeNet-5 on xc7z020 and full-size AlexNet on xc7z045, with 8-bit weights and activations, at a nominal 100 MHz.
  The paper's four faults are private, so the classes differ: broken, flashover, intact and background, cut from
  the Insulator-Defect Detection photos (Zheng et al., CC BY 4.0) and split by tower. GOPS are sustained in RTL
  simulation against the DRAM model, and count no product with padding or with a pruned weight. "Before" has the
  same unrolling for every layer, at the best setting that fits, with no pruning or batching. Accuracy is
  Brevitas's on all test crops; `rtl_agreement` compares its labels with the RTL's. Metrics without a network's
  name are the worse of the two.
targets:
  - {metric: lenet_gops, at_least: 150}
  - {metric: lenet_multiplier_busy, at_least: 0.9}
  - {metric: alexnet_gops, at_least: 360}
  - {metric: alexnet_multiplier_busy, at_least: 0.95}
  - {metric: dense_pruned, at_least: 0.75}
  - {metric: accuracy_loss_points, at_most: 2}
  - {metric: mean_recall, at_least: 0.72}
tables: [speed, techniques, accuracy, search]
claims:
  - claim: LeNet-5's throughput in GOPS
    value: 75
    metric: lenet_gops
    better: higher
    headline: LeNet-5
    note: The paper's is a peak, on a part, clock and precision that it does not name.
  - {claim: AlexNet's throughput in GOPS, value: 90, metric: alexnet_gops, better: higher, headline: AlexNet, note: Likewise.}
  - {claim: LeNet-5's utilisation, value: 0.9, metric: lenet_multiplier_busy, better: higher}
  - {claim: AlexNet's utilisation, value: 0.95, metric: alexnet_multiplier_busy, better: higher}
  - claim: LeNet-5 takes 4 to 5 times less time per image than before
    value: 4
    metric: lenet_speed_up
    better: higher
    note: Our baseline is the best uniform design, and keeps all its weights on the chip.
  - claim: AlexNet takes 2 to 3 times less time per image than before
    value: 2
    metric: alexnet_speed_up
    better: higher
    note: Our baseline waits for its dense weights, which no uniform unrolling can help.
  - {claim: LeNet-5's GOPS before, value: 56, metric: lenet_before_gops, verdict: not comparable, note: The paper does not describe its baseline.}
  - {claim: AlexNet's GOPS before, value: 60, metric: alexnet_before_gops, verdict: not comparable}
  - {claim: LeNet-5's utilisation before, value: 0.25, metric: lenet_before_multiplier_busy, verdict: not comparable}
  - {claim: AlexNet's utilisation before, value: 0.83, metric: alexnet_before_multiplier_busy, verdict: not comparable}
  - {claim: A genetic algorithm solves the roofline model, verdict: reproduced, note: The table `search` sets it beside the exact front.}
  - claim: Accuracy on foreign objects and fallen poles
    value: over 0.9
    metric: mean_recall
    verdict: not comparable
    on_data: true
    note: Other photos and classes.
  - {claim: Accuracy on broken insulators and lost fittings rises, value: about 10 points, verdict: not comparable, note: The table `accuracy` has ours before and after.}
  - {claim: LeNet-5's GOPS per watt, value: 1.6 to 3.1, verdict: not measurable here, note: There is no board to measure.}
  - {claim: AlexNet's GOPS per watt, value: 2.0 to 3.6, verdict: not measurable here}
