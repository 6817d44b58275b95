from pathlib import Path

from gatewright.blocks.detector.hardware import Accelerator
from gatewright.blocks.detector.measure import simulate
from gatewright.blocks.detector.sources import load_source
from gatewright.flow.job import job

with job(snakemake):
    inputs, params = snakemake.input, snakemake.params
    accelerator = Accelerator.load(Path(inputs.rtl), Path(inputs.simulator), Path(inputs.model))
    source = load_source(params.settings, inputs.data)
    simulate(accelerator, source, params.frames, params.stalled, Path(snakemake.output[0]).parent)
