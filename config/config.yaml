# Defaults for the whole workflow; docs/reference/configuration.md lists every setting.
# Override them with `--config KEY=VALUE` or `--configfile FILE`, and an experiment's
# (see experiments/) under its name: --config 'underwater={seeds: [0]}'.
format: 1

# quick: small designs on bundled data. paper: full-size designs on the public data.
scale: quick

# Your own experiments' YAML files, besides those in experiments/ of the working folder.
experiments: []

# The most accuracy, in percent, that quantising a classifier may lose. Null leaves each experiment's own.
max_loss: null

# Your own programs. Those left null are installed from conda-forge into your cache on first use.
tools:
  verilator: null
  yosys: null
  cxx: null
  clang: null
  lld: null
