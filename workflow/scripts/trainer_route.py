from pathlib import Path

from gatewright.design import Design
from gatewright.eda.route import route
from gatewright.eda.synthesise import synthesise
from gatewright.flow.job import job
from gatewright.records import write_record
from gatewright.targets.devices import load_device

with job(snakemake):
    design, device, output = (
        Design.load(snakemake.input.rtl),
        load_device("ecp5-85f"),
        Path(snakemake.output[0]),
    )
    synthesis = synthesise(design, device, output.parent, jobs=snakemake.threads, timing=False)
    routing = route(
        design, device, output.parent, clock_mhz=snakemake.params.clock_mhz, jobs=snakemake.threads
    )
    write_record(output, synthesis.model_dump() | {"routing": routing.model_dump()})
