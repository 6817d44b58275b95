from gatewright.flow.job import job

with job(snakemake):
    from gatewright.report.page import write_report

    write_report(snakemake.params.experiments)
