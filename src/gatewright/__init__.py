"""Gatewright: from a neural network to verified FPGA hardware, with open tools alone."""
