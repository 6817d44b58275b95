from gatewright.job import job

with job(snakemake):
    from gatewright.report.rebuild import write_all

    write_all(snakemake.params.experiments)
