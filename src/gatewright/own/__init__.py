"""Experiments that users describe in one YAML file."""
