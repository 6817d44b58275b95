from gatewright.design import Design
from gatewright.eda.simulate import build_simulator
from gatewright.flow.job import job

with job(snakemake):
    build_simulator(Design.load(snakemake.input.rtl), snakemake.output[0], jobs=snakemake.threads)
