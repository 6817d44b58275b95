from gatewright.blocks.knn.scans import load_pair
from gatewright.blocks.knn.software import processor_name, time_libraries
from gatewright.flow.job import job
from gatewright.records import write_record

with job(snakemake):
    params = snakemake.params

    def timed(count, tolerances):
        return time_libraries(*load_pair(params.scans, count, params.seed), params.k, tolerances)

    record = {
        "processor": processor_name(),
        "sizes": [row for count in [*params.sizes, None] for row in timed(count, [0])],
        "tolerances": timed(params.points, [0, *params.tolerances]),
    }
    write_record(snakemake.output[0], record)
