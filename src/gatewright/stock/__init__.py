"""Stock FINN without Vivado: its own steps and RTL kernels, through our stitcher, simulator and Yosys."""
