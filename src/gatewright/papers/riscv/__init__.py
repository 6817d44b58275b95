"""The measurements of the spiking chip's RISC-V unit."""
