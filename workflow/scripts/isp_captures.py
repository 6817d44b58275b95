from pathlib import Path

from gatewright.blocks.isp import studies
from gatewright.blocks.isp.process import Rig, process
from gatewright.blocks.isp.recording import load_captures
from gatewright.blocks.isp.sensor import load_sensor
from gatewright.flow.job import job

with job(snakemake):
    rig = Rig.load(snakemake.input.rtl, snakemake.input.simulator, snakemake.params.clock_mhz)
    paths = sorted(Path(snakemake.input.data).rglob("*.mat"))
    recording, theirs_mm = load_captures(paths, load_sensor(snakemake.input.sensor))
    rows, pictures = studies.compare_captures(
        rig, recording, theirs_mm, [path.name.split("_")[0] for path in paths]
    )
    studies.save(snakemake.output.measured, captures=rows)
    studies.save_pictures(snakemake.output.pictures, pictures)
    process(rig, recording, Path(snakemake.output.metrics).parent)
