from pathlib import Path

from gatewright.design import Design
from gatewright.eda.synthesise import synthesise
from gatewright.flow.job import job
from gatewright.records import write_record
from gatewright.targets.devices import load_device

with job(snakemake):
    output, device = Path(snakemake.output[0]), load_device(snakemake.params.device)
    write_record(output, synthesise(Design.load(snakemake.input.rtl), device, output.parent).model_dump())
