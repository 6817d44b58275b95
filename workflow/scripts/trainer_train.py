import tempfile

from gatewright.blocks.trainer.host import Trainer
from gatewright.blocks.trainer.problems import Problem
from gatewright.blocks.trainer.runs import measure_training
from gatewright.blocks.trainer.setting import Setting
from gatewright.design import Design
from gatewright.eda.simulate import build_simulator
from gatewright.flow.job import job
from gatewright.records import write_record

with job(snakemake), tempfile.TemporaryDirectory() as workdir:
    problem, params = Problem.load(snakemake.input.problem), snakemake.params
    setting = Setting.from_config(params.setting, len(problem.training))
    simulator = build_simulator(Design.load(snakemake.input.rtl), workdir, jobs=snakemake.threads)
    record = measure_training(
        Trainer(simulator, setting, problem.shape),
        problem,
        params.criteria,
        seeds=range(params.seeds),
        rtl_seeds=params.rtl_seeds,
        epoch_limit=params.epoch_limit,
        threads=snakemake.threads,
    )
    write_record(snakemake.output[0], record)
