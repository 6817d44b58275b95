"""What ships with a design: the host's code and the drivers."""
