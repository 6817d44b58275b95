from pathlib import Path

from gatewright.blocks.isp.sensor import load_sensor
from gatewright.blocks.isp.studies import write_modelled_recording
from gatewright.flow.job import job

with job(snakemake):
    params = snakemake.params
    sensor = load_sensor(snakemake.input.sensor).shrunk(params.shrink)
    write_modelled_recording(sensor, params.frames, params.seed, Path(snakemake.output[0]).parent)
