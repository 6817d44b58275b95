"""The second back end: one instruction-driven engine runs a network whose weights stay in DRAM."""
