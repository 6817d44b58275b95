from pathlib import Path

from gatewright.design import Design
from gatewright.devices import load_device
from gatewright.eda.synthesise import synthesise
from gatewright.job import job
from gatewright.records import write_record

with job(snakemake):
    design, device = Design.load(snakemake.input.rtl), load_device(snakemake.wildcards.device)
    output = Path(snakemake.output[0])
    write_record(output, synthesise(design, device, output.parent, jobs=snakemake.threads).model_dump())
