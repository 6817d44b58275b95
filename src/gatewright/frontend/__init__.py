"""From a QONNX graph to a network of integer layers that computes it exactly."""
