from gatewright.blocks.trainer.problems import Problem
from gatewright.blocks.trainer.setting import Criterion, Setting
from gatewright.blocks.trainer.software import train_in_software
from gatewright.flow.job import job
from gatewright.records import write_record

with job(snakemake):
    problem, params = Problem.load(snakemake.input.problem), snakemake.params
    setting = Setting.from_config(params.setting, len(problem.training))
    runs = [
        {"criterion": name}
        | train_in_software(problem, setting, Criterion(**{name: limit}), seed, params.epoch_limit)
        for name, limit in params.criteria.items()
        for seed in range(params.seeds)
    ]
    write_record(snakemake.output[0], {"runs": runs})
