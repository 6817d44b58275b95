"""The underwater obstacle detector: its data, hardware stages and tables."""
