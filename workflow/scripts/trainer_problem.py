from gatewright.blocks.trainer.problems import own_problem, paper_problem
from gatewright.flow.job import job

with job(snakemake):
    data = snakemake.params.data
    problem = (
        own_problem(**data | {"file": snakemake.input[0]})
        if data
        else paper_problem(snakemake.wildcards.problem)
    )
    problem.save(snakemake.output[0])
