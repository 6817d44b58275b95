from gatewright.flow.job import job

with job(snakemake):
    from gatewright.report.provenance import record_provenance
    from gatewright.report.rebuild import write_tables

    params = snakemake.params
    write_tables(params.experiment)
    record_provenance(params.experiment["folder"], params.settings, params.overridden)
