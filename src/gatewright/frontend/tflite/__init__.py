"""TFLite files as ONNX graphs: plain ones for float models, and exact integer arithmetic for int8 ones."""
