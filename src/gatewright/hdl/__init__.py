"""Writing SystemVerilog: modules, AXI pins, register maps, and the folder that holds a design."""
