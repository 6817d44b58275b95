from pathlib import Path

from gatewright.board.handover import write_handover
from gatewright.compiler.choice import back_end
from gatewright.design import Design
from gatewright.flow.job import job
from gatewright.settings import Settings

with job(snakemake):
    folder, settings = Path(snakemake.wildcards.build), Settings(**snakemake.params.settings)
    back_end(folder).write_rtl(folder, settings)
    write_handover(Design.load(folder / "rtl"), settings.part, settings.clock_mhz)
