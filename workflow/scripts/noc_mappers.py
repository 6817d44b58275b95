from pathlib import Path

from gatewright.blocks.noc.graph import SpikeTrace
from gatewright.blocks.noc.hardware import Network
from gatewright.blocks.noc.replay import Bench
from gatewright.papers.noc.studies import HEADLINE, compare_mappers
from gatewright.flow.job import job
from gatewright.records import read_record, write_record

with job(snakemake):
    files, params = snakemake.input, snakemake.params
    baseline = read_record(files.baseline)
    bench = Bench.load(Network.of(baseline["cores"], **params.pool), Path(files.bench))
    traces = SpikeTrace.load(files.profile), SpikeTrace.load(files.test)
    load = HEADLINE * baseline["traffic"]["recorded"]["saturation"]
    write_record(snakemake.output[0], compare_mappers(bench, *traces, load, params.time_limit, params.moves))
