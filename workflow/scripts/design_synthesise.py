from pathlib import Path

from gatewright.design import Design
from gatewright.eda.synthesise import synthesise
from gatewright.files import write_text
from gatewright.flow.job import job
from gatewright.targets.devices import load_device

with job(snakemake):
    design, device = Design.load(snakemake.input.rtl), load_device(snakemake.params.device)
    output = Path(snakemake.output[0])
    write_text(
        output, synthesise(design, device, output.parent, jobs=snakemake.threads).model_dump_json(indent=1)
    )
