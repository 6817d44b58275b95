from gatewright.flow.job import job

with job(snakemake):
    from gatewright.report.page import write_report
    from gatewright.report.rebuild import write_all

    write_all(snakemake.params.experiments, snakemake.threads)
    write_report(snakemake.params.experiments)
