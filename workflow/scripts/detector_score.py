from pathlib import Path

from gatewright.blocks.detector.hardware import read_geometry
from gatewright.blocks.detector.measure import score
from gatewright.blocks.detector.model import Model
from gatewright.blocks.detector.sources import load_source
from gatewright.flow.job import job

with job(snakemake):
    settings, inputs, path = snakemake.params.settings, snakemake.input, Path(snakemake.output[0])
    source, canvas = load_source(settings, inputs.data), read_geometry(inputs.geometry).canvas
    model = Model.load(Path(inputs.model))
    if snakemake.wildcards.stage == "float":
        from gatewright.blocks.detector.training import load_network

        twin = load_network(Path(inputs.weights), "float", settings, len(source.classes)).eval()
        score(lambda events: twin.run(events, canvas, model.window_us), model.stride, source, path)
    else:
        score(lambda events: model.run(events, canvas) * model.scales, model.stride, source, path)
