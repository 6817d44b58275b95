from pathlib import Path

from gatewright.blocks.riscv.hardware import write_design
from gatewright.eda.simulate import build_simulator
from gatewright.flow.job import job

with job(snakemake):
    design = write_design(Path(snakemake.output.rtl), **snakemake.params.sizes)
    build_simulator(design, Path(snakemake.output.simulator), jobs=snakemake.threads)
