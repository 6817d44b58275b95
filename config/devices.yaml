# FPGA parts. `lut` counts the family's own look-up tables and `bram36` counts 36-kbit blocks.
xc7z020: {family: xc7, lut: 53200, ff: 106400, dsp: 220, bram36: 140}
xc7z045: {family: xc7, lut: 218600, ff: 437200, dsp: 900, bram36: 545}
# LUT4s, 18x18 multipliers, and 208 blocks of 18 kbit.
ecp5-85f: {family: ecp5, lut: 83640, ff: 83640, dsp: 156, bram36: 104}
# Cyclone V: 32,070 ALMs of two ALUTs, DSP blocks of two 18x18 multipliers, and 397 M10K (four to a bram36).
5csema5: {family: cyclonev, lut: 64140, ff: 128280, dsp: 87, bram36: 99.25}
