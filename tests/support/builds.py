"""Runs some stages of a build, in a test's own folder."""

from gatewright.backend import Build
from gatewright.compiler.stages import STAGES
from gatewright.dataflow import backend as dataflow
from gatewright.runtime.reference import Reference

TO_RTL = "lower fold stitch"


def run_stages(names, folder, model, inputs, settings, **options):
    folder.mkdir(exist_ok=True)
    build = Build(folder, settings, model, inputs, **options)
    for name in names.split():
        STAGES[name].run(build)
    return build


def simulate_plan(build, plan, stall_seed):
    """The RTL's outputs and timing, for a lowered build that is given this plan and no search."""
    dataflow.record_of(plan).save(build.folder / "folding.json")
    STAGES["stitch"].run(build)
    return dataflow.simulate(
        build, Reference.load(build.network, build.settings).samples(build.inputs), stall_seed
    )
