from gatewright.blocks.isp import studies
from gatewright.blocks.isp.process import Rig
from gatewright.blocks.isp.sensor import load_sensor
from gatewright.flow.job import job

with job(snakemake):
    params = snakemake.params
    rig = Rig.load(snakemake.input.rtl, snakemake.input.simulator, params.clock_mhz)
    sensor = load_sensor(snakemake.input.sensor).shrunk(params.shrink)
    errors, detection, pictures = studies.frequency_sweep(rig, sensor, params.seed)
    stages = studies.stage_effects(rig, sensor, params.seed)
    studies.save(snakemake.output.measured, errors=errors, detection=detection, stages=stages)
    studies.save_pictures(snakemake.output.pictures, pictures)
