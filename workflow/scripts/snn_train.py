from pathlib import Path

import torch

from gatewright.papers.snn import digits
from gatewright.papers.snn.training import write_trained
from gatewright.flow.job import job

with job(snakemake):
    torch.set_num_threads(snakemake.threads)
    settings, folder = snakemake.params.settings, next(map(Path, snakemake.input), None)
    samples = digits.mnist() if settings["data"] == "mnist" else digits.nmnist(folder, settings["steps"])
    write_trained(samples, settings, snakemake.params.seed, Path(snakemake.output[0]))
