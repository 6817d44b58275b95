from pathlib import Path

from gatewright.blocks.detector.hardware import write_design
from gatewright.blocks.detector.layout import Geometry
from gatewright.flow.job import job

with job(snakemake):
    write_design(Geometry.of(snakemake.params.settings, snakemake.params.classes), Path(snakemake.output[0]))
