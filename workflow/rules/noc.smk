# The spiking chip's network on chip.
