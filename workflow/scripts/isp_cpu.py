from gatewright.blocks.isp import studies
from gatewright.blocks.isp.recording import load_recording
from gatewright.flow.job import job

with job(snakemake):
    recordings = map(load_recording, snakemake.input.frames, snakemake.input.sensors)
    studies.save(snakemake.output[0], times=list(map(studies.cpu_times, recordings)))
