title: On-chip trainer
source: Yang, Du, Wu, Li and Wei (Yanshan University), back-propagation training on a Cyclone V.
method: >-
  Figures are medians over seeds 0 to 19, at a nominal 100 MHz, from reset to the last weight read. A seed that does
  not converge counts with its 30,000 epochs. Every RTL run ends with the weights of the bit-exact model. Software is a
  Numba loop in float64 on one core, with the same initial weights and learning rule. Errors are on targets scaled to
  -1 to 1. Two of the baseline's seeds run in RTL; its modelled row is the model's epochs at their cycles for an epoch.
  ALMs are half of Yosys's ALUTs. The ECP5 is of speed grade 6; its critical path is mostly wire to and from a
  multiplier.
targets:
  - {metric: train_ms, at_most: 17.8}
  - {metric: converged, at_least: 18}
  - {metric: 5csema5_dsp, at_most: 87}
  - {metric: tanh_max_error, at_most: 0.0005}
  - {metric: tanh_alms, at_most: 220}
tables: [training, resources, tanh]
claims:
  - claim: 2-12-1 learns T, ms
    value: 178
    metric: train_ms
    better: lower
    headline: On-chip trainer
    note: The paper shows one run, and gives neither its clock nor its criterion. Half the summed squared error fits its time best.
  - {claim: The same with the paper's own learning rule and schedule, value: 178, metric: paper_train_ms, better: lower}
  - {claim: "1-6-1 learns sin x, runs of 20", value: 20, metric: sin_converged, better: higher}
  - {claim: ALMs of 2-12-1, value: 10192, metric: 5csema5_alms, better: lower, note: "Theirs by Quartus, ours by Yosys."}
  - {claim: DSP blocks of 2-12-1, value: 87, metric: 5csema5_dsp, better: lower}
  - claim: Largest error of tanh
    value: 0.01
    metric: tanh_max_error
    better: lower
    note: Five least-squares lines on the unit intervals that the paper shows err by 0.058, so its pieces must differ from those.
  - {claim: ALMs of tanh, value: 220, metric: tanh_alms, better: lower}
  - claim: Faster than a look-up table with weights in external RAM
    metric: baseline_modelled_train_ms
    verdict: reproduced
    note: Ours is that baseline's time, to set against the two above.
  - claim: Smaller than that baseline
    metric: baseline_5csema5_alms
    verdict: missed
    note: Our baseline takes about as many ALMs as the paper's setting, and fewer DSP blocks. Only its block RAM is larger.
