from pathlib import Path

from gatewright.board.ulx3s import write_bitstream
from gatewright.design import Design
from gatewright.flow.job import job
from gatewright.settings import Settings

with job(snakemake):
    settings = Settings(**snakemake.params.settings)
    frames = {
        "before": settings.before and settings.before.input.model_dump(),
        "after": settings.after and settings.after.output.model_dump(),
    }
    design, folder = Design.load(snakemake.input[0]), Path(snakemake.output[0])
    write_bitstream(design, settings.part, folder, settings.clock_mhz, frames, snakemake.threads)
