from pathlib import Path

from gatewright.blocks.snn.chip import Chip, write_design
from gatewright.eda.simulate import build_simulator
from gatewright.flow.job import job

with job(snakemake):
    design = write_design(Chip(**snakemake.params.chip), Path(snakemake.output.rtl))
    build_simulator(design, snakemake.output.simulator, jobs=snakemake.threads)
