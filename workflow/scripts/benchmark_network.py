from pathlib import Path

from gatewright.flow.job import job

with job(snakemake):
    # Here, so that what Brevitas prints on import goes to the log.
    from gatewright.papers.benchmark.networks import write_network

    write_network(
        **snakemake.params, model=Path(snakemake.output.model), inputs=Path(snakemake.output.inputs)
    )
