import sys
from pathlib import Path

from gatewright.data.samples import Samples
from gatewright.flow.job import job
from gatewright.training.prune import prune_twin

with job(snakemake):
    sys.path += [str(Path(file).parent) for file in snakemake.input.code]
    prune_twin(
        Samples.load(Path(snakemake.input.samples)),
        snakemake.params.settings | {"threads": snakemake.threads},
        int(snakemake.wildcards.seed),
        Path(snakemake.input.weights),
        Path(snakemake.output.record).parent,
    )
