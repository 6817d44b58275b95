from gatewright.blocks.isp import studies
from gatewright.blocks.isp.process import Rig
from gatewright.blocks.isp.recording import load_recording
from gatewright.blocks.isp.sensor import load_sensor
from gatewright.flow.job import job

with job(snakemake):
    files, params = snakemake.input, snakemake.params
    rig = Rig.load(files.rtl, files.simulator, params.clock_mhz)
    study = load_sensor(files.study).shrunk(params.shrink)
    studies.save(
        snakemake.output[0],
        strategies=studies.buffering_speeds(
            rig, load_recording(files.frames, files.sensor), params.strategies
        ),
        arithmetic=[studies.arithmetic_speed(rig, study, params.frames, params.seed)],
    )
