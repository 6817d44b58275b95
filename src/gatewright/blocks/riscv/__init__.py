"""Neurons written in C, run by a three-stage RISC-V."""
