"""The FPGAs that designs are made for: devices, and each family's recipe, costs and timing."""
