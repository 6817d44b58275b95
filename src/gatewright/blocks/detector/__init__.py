"""Object detection on event-camera recordings, by a sparse spiking accelerator."""
