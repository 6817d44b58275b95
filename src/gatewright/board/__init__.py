"""Designs on real boards: bitstreams and a serial link for the ULX3S, and files for Xilinx tools."""
