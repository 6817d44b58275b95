from pathlib import Path

from gatewright.papers.riscv.studies import try_neuron
from gatewright.design import Design
from gatewright.eda.simulate import build_simulator
from gatewright.flow.job import job

with job(snakemake):
    simulator = build_simulator(Design.load(snakemake.input.rtl), Path(snakemake.input.simulator))
    try_neuron(simulator, Path(snakemake.output[0]), **snakemake.params.neuron, **snakemake.params.sizes)
