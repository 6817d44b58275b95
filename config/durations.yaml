# Written by `make results`: the CPU time of each experiment at the scale `paper`.
cpu_minutes: {isp: 5, trainer: 13, underwater: 16}
