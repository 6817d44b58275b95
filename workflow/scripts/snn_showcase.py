from gatewright.blocks.snn.chip import Chip
from gatewright.papers.snn.showcase import run_cases
from gatewright.design import Design
from gatewright.eda.simulate import build_simulator
from gatewright.flow.job import job
from gatewright.records import write_record

with job(snakemake):
    simulator = build_simulator(Design.load(snakemake.input.rtl), snakemake.input.simulator)
    rows = run_cases(simulator, Chip(**snakemake.params.chip), snakemake.params.steps)
    write_record(snakemake.output[0], {"rows": rows})
