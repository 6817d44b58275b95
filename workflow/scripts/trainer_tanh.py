import tempfile
from pathlib import Path

from gatewright.blocks.trainer.setting import Setting
from gatewright.blocks.trainer.tanh_study import measure_tanh
from gatewright.flow.job import job
from gatewright.records import write_record

with job(snakemake), tempfile.TemporaryDirectory() as workdir:
    setting = Setting.from_config(snakemake.params.setting, samples=64)  # their number does not affect tanh
    write_record(snakemake.output[0], measure_tanh(setting, Path(workdir)))
