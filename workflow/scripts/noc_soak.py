from pathlib import Path

from gatewright.blocks.noc.hardware import Network
from gatewright.blocks.noc.replay import Bench, soak
from gatewright.flow.job import job
from gatewright.records import write_record

with job(snakemake):
    settings, params = snakemake.params.soak, snakemake.params
    network = Network.of(settings["cores"], crossing=settings["crossing"], **params.pool)
    bench = Bench.load(network, Path(snakemake.input[0]))
    write_record(snakemake.output[0], soak(bench, settings["packets"], params.seed))
