"""The Python reference of the custom RTL in rtl/underwater."""
