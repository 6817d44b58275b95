from pathlib import Path

from gatewright.blocks.isp.process import Rig, process
from gatewright.blocks.isp.recording import load_recording
from gatewright.flow.job import job

with job(snakemake):
    recording = load_recording(snakemake.input.frames, snakemake.input.sensor)
    rig = Rig.load(snakemake.input.rtl, snakemake.input.simulator, snakemake.params.clock_mhz)
    process(rig, recording, Path(snakemake.output[0]).parent)
