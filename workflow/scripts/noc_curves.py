from pathlib import Path

from gatewright.blocks.noc.graph import SpikeTrace
from gatewright.blocks.noc.hardware import Network
from gatewright.blocks.noc.replay import Bench
from gatewright.papers.noc.studies import curves, patterns
from gatewright.flow.job import job
from gatewright.records import read_record, write_record

with job(snakemake):
    files, params = snakemake.input, snakemake.params
    cores, variant = int(snakemake.wildcards.cores), snakemake.wildcards.variant
    bench = Bench.load(Network.of(cores, variant, **params.pool), Path(files.bench))
    traces = SpikeTrace.load(files.profile), SpikeTrace.load(files.test)
    baseline = read_record(files.baseline)["traffic"] if files.baseline else None
    offered = patterns(bench.network.topology, params.packets_a_core, params.seed, *traces)
    measured = curves(bench, offered, baseline)
    write_record(snakemake.output[0], {"cores": cores, "variant": variant, "traffic": measured})
