from pathlib import Path

from gatewright.board.handover import write_handover
from gatewright.dataflow.settings import Settings
from gatewright.design import Design
from gatewright.engine.choice import back_end
from gatewright.job import job

with job(snakemake):
    folder, settings = Path(snakemake.wildcards.build), Settings(**snakemake.params.settings)
    back_end(folder).write_rtl(folder, settings)
    write_handover(Design.load(folder / "rtl"), settings.part, settings.clock_mhz)
