import numpy as np

from gatewright.files import atomic_path
from gatewright.flow.job import job

with job(snakemake), atomic_path(snakemake.output[0]) as scratch:
    frames, count = np.load(snakemake.input[0], mmap_mode="r"), snakemake.params.frames
    np.save(scratch, frames[:: max(1, len(frames) // count)][:count])
