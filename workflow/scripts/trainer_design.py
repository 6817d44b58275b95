from pathlib import Path

from gatewright.blocks.trainer.hardware import write_design
from gatewright.blocks.trainer.problems import Problem
from gatewright.blocks.trainer.setting import Setting
from gatewright.flow.job import job

with job(snakemake):
    problem = Problem.load(snakemake.input.problem)
    setting = Setting.from_config(snakemake.params.setting, len(problem.training))
    write_design(Path(snakemake.output[0]), setting, problem.shape, len(problem.training))
