from pathlib import Path

from gatewright.blocks.noc.hardware import Network, write_design
from gatewright.eda.synthesise import synthesise
from gatewright.flow.job import job
from gatewright.records import write_record
from gatewright.targets.devices import load_device

with job(snakemake):
    cores, variant = int(snakemake.wildcards.cores), snakemake.wildcards.variant
    folder = Path(snakemake.output[0]).parent
    design = write_design(Network.of(cores, variant, **snakemake.params.pool), folder / "rtl", timed=False)
    counted = synthesise(design, load_device(snakemake.params.device), folder, jobs=1)
    write_record(snakemake.output[0], {"cores": cores, "variant": variant} | counted.model_dump())
