"""The integer spiking neuron that the many-core chip and the detector share, and its training twin."""
