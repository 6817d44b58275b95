import sys
from pathlib import Path

from gatewright.data.samples import Samples
from gatewright.flow.job import job
from gatewright.training.twin import train_twin

with job(snakemake):
    sys.path += [str(Path(file).parent) for file in snakemake.input.code]
    settings = snakemake.params.settings | {"threads": snakemake.threads}
    samples = Samples.load(Path(snakemake.input.samples))
    train_twin(samples, settings, int(snakemake.wildcards.seed), Path(snakemake.output.record).parent)
