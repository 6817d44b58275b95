from pathlib import Path

from gatewright.data.samples import Samples
from gatewright.flow.job import job
from gatewright.papers.mobilenet.models import write_general

with job(snakemake):
    write_general(
        [Samples.load(Path(path)) for path in snakemake.input],
        list(map(Path, snakemake.params.folders)),
        Path(snakemake.output.weights),
        snakemake.params.settings,
    )
