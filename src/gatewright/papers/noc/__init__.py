"""The measurements of the spiking chip's network and mappers."""
