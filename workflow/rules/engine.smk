# The instruction-driven engine: a back end for networks whose weights do not fit on chip.
