from pathlib import Path

from gatewright.blocks.noc.hardware import Network
from gatewright.blocks.noc.replay import Bench
from gatewright.flow.job import job

with job(snakemake):
    network = Network.of(int(snakemake.wildcards.cores), snakemake.wildcards.variant, **snakemake.params.pool)
    Bench.build(network, Path(snakemake.output[0]))
