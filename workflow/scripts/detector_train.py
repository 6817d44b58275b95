from pathlib import Path

import torch

from gatewright.blocks.detector.sources import load_source
from gatewright.blocks.detector.training import train
from gatewright.flow.job import job

with job(snakemake):
    torch.set_num_threads(snakemake.threads)
    settings, inputs, outputs = snakemake.params.settings, snakemake.input, snakemake.output
    source = load_source(settings, inputs.data)
    parent, teacher = (Path(paths[0]) if paths else None for paths in (inputs.parent, inputs.teacher))
    network = train(snakemake.wildcards.stage, source, settings, parent, teacher, Path(outputs.weights))
    network.export(source.classes, settings["window_us"]).save(Path(outputs.model))
