# The spiking chip's RISC-V and its firmware.
