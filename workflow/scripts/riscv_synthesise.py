from pathlib import Path

from gatewright.design import Design
from gatewright.devices import load_device
from gatewright.eda.synthesise import synthesise
from gatewright.job import job
from gatewright.records import write_record

with job(snakemake):
    output, device = Path(snakemake.output[0]), load_device(snakemake.params.device)
    write_record(output, synthesise(Design.load(snakemake.input.rtl), device, output.parent).model_dump())
