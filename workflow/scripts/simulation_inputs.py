from pathlib import Path

import numpy as np

from gatewright.data.samples import Samples
from gatewright.files import atomic_path
from gatewright.flow.job import job

with job(snakemake), atomic_path(snakemake.output[0]) as scratch:
    np.save(scratch, Samples.load(Path(snakemake.input.samples)).part("test").network_inputs())
