"""Simulation, synthesis and routing of any design, with open tools."""
