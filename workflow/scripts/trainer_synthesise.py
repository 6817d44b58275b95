from pathlib import Path

from gatewright.blocks.trainer.records import write_record
from gatewright.design import Design
from gatewright.devices import load_device
from gatewright.eda.synthesise import synthesise
from gatewright.job import job

with job(snakemake):
    design, device = Design.load(snakemake.input.rtl), load_device(snakemake.wildcards.device)
    output = Path(snakemake.output[0])
    write_record(output, synthesise(design, device, output.parent, jobs=snakemake.threads).model_dump())
