from pathlib import Path

from gatewright.dataflow.settings import Settings
from gatewright.engine.choice import back_end
from gatewright.job import job

with job(snakemake):
    folder = Path(snakemake.wildcards.build)
    back_end(folder).write_rtl(folder, Settings(**snakemake.params.settings))
