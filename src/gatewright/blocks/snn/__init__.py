"""The spiking many-core chip and its compiler."""
