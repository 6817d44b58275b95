from pathlib import Path

from gatewright.blocks.snn.chip import Chip
from gatewright.papers.snn.studies import Trained, measure
from gatewright.design import Design
from gatewright.eda.simulate import build_simulator
from gatewright.flow.job import job

with job(snakemake):
    measure(
        Trained.load(Path(snakemake.input.trained)),
        Chip(**snakemake.params.chip),
        build_simulator(Design.load(snakemake.input.rtl), snakemake.input.simulator),
        snakemake.params.settings | {"mapper": snakemake.params.mapper},
        Path(snakemake.output[0]).parent,
    )
