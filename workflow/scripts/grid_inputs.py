from pathlib import Path

import numpy as np

from gatewright.data.samples import Samples
from gatewright.files import atomic_path
from gatewright.flow.job import job
from gatewright.papers.grid.crops import spread

with job(snakemake), atomic_path(snakemake.output[0]) as scratch:
    inputs = Samples.load(Path(snakemake.input[0])).part("test").network_inputs()
    np.save(scratch, inputs[spread(len(inputs), int(snakemake.wildcards.crops))])
