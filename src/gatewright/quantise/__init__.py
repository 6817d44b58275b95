"""Quantising a trained float model to QONNX, without training."""

from gatewright.quantise.post_training import quantise

__all__ = ["quantise"]
