"""Post-training quantisation: a float ONNX or PyTorch model and calibration samples give QONNX."""
