from pathlib import Path

from gatewright.blocks.detector.recordings import store_windows
from gatewright.flow.job import job

with job(snakemake):
    params = snakemake.params
    store_windows(params.recordings, tuple(params.sensor), params.window_us, Path(snakemake.output[0]))
