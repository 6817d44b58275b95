"""The network on chip of the spiking chip, and the mappers that place a network's partitions on it."""
