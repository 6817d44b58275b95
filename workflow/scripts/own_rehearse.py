import sys
from pathlib import Path

from gatewright.flow.job import job

with job(snakemake):
    from gatewright.data.samples import Samples
    from gatewright.flow.own.rehearsal import rehearse

    sys.path += [str(Path(file).parent) for file in snakemake.input.code]
    rehearse(Samples.load(Path(snakemake.input.samples)), snakemake.params.network)
