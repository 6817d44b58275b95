# The on-chip trainer; docs/papers/trainer.md explains it.
clock_mhz: 100
# Your own samples, in place of `problems`: {file: FILE.csv, targets: [NAME, ...], hidden: 8}.
data: null
# The settings that run beside `fast`.
compare: [paper, baseline]
# Each is a run of its own, on targets scaled to -1 .. 1. Only `fast` tries max_error; null leaves one out.
criteria: {half_sse: 0.01, max_error: 0.01}

# `fast` was tuned on seeds 100 to 109, and the runs use seeds from 0 on.
settings:
  fast:
    word_bits: 18
    fraction_bits: 14
    guard_bits: 12
    activation: fine
    batch: null
    rate_shift: null
    momentum_shift: 9
    limit_shift: 8
    external_weights: false
  paper: &paper
    word_bits: 21
    fraction_bits: 12
    guard_bits: 0
    activation: five_pieces
    batch: 1
    rate_shift: 4
    momentum_shift: 0
    limit_shift: null
    external_weights: false
  baseline:
    <<: *paper
    activation: table
    external_weights: true

# The last problem gives the headline figures, and is the one that is synthesised and routed.
quick:
  problems: [sin]
  seeds: 3
  external_rtl_seeds: 1
  epoch_limit: 3000
  synthesise: {5csema5: [fast]}
  route: []

paper:
  problems: [sin, T]
  seeds: 20
  # With external weights a run takes some 200 million cycles, so the other seeds run in the bit-exact model.
  external_rtl_seeds: 2
  epoch_limit: 30000
  synthesise: {5csema5: [fast, paper, baseline], xc7z020: [fast, paper, baseline]}
  route: [fast]
