from pathlib import Path

from gatewright.data.samples import Samples
from gatewright.engine.score import write_scores
from gatewright.flow.job import job

with job(snakemake):
    for network, samples, path in zip(
        snakemake.input.networks, snakemake.input.samples, snakemake.output, strict=True
    ):
        write_scores(Path(network), Samples.load(Path(samples)).part("test"), Path(path))
