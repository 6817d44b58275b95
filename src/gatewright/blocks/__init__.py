"""Designs written by hand, each with its own reference model."""
