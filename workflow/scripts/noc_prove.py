from gatewright.blocks.noc.hardware import Network
from gatewright.blocks.noc.proof import PROMISES, prove_pool
from gatewright.flow.job import job
from gatewright.records import write_record

with job(snakemake):
    ports, pool = int(snakemake.wildcards.ports), snakemake.params.pool
    prove_pool(Network.of(4, **pool), ports)
    write_record(snakemake.output[0], pool | {"ports": ports, "proved": PROMISES})
