# From a model to verified, synthesised RTL. The stages are those of gatewright.compiler.stages.

from gatewright.compiler.choice import candidates
from gatewright.compiler.stages import STAGES
from gatewright.settings import Settings

# Folder to the model, inputs and settings of the build in it.
BUILDS = {}
# Record to what is run on an engine, and how.
ENGINE_RUNS = {}
_STAGE = "gatewright.compiler.stages:run_job"


def add_build(folder, model, inputs=None, settings=None, synthesise=True, route=False, must_fit=True):
    """Make rtl/, outputs.npy and metrics.json available in `folder`, whose name ends in "build".

    `settings` are a build's. Without `inputs`, the design is simulated on seeded random ones.
    `route` adds board/, with a bitstream for the ULX3S, and puts its clock into metrics.json.
    """
    checked = Settings.checked(settings or {}, "hardware")
    candidates(checked)
    BUILDS[folder] = dict(
        model=str(model),
        inputs=[str(inputs)] if inputs else [],
        custom=[str(file) for stage in checked.custom_stages for file in stage.sources()],
        settings=checked.changed(),
        synthesise=synthesise,
        route=route,
        must_fit=must_fit,
    )


def add_stock_build(folder, model, inputs=None, settings=None, synthesise=True, must_fit=True):
    """As add_build, with FINN's own kernels and folding, in a folder whose name ends in "stock".

    Without `must_fit`, the fastest design within the DSPs stands, however large Yosys finds it.
    """
    add_build(folder, model, inputs, (settings or {}) | {"kernels": "finn"}, synthesise, must_fit=must_fit)


def add_engine_run(record, build, hardware, inputs=None, settings=None):
    """Make `record`, a file whose name ends in ".run.json": the network of one build on the engine of another.

    Both are folders given to add_build. Of `build`, only the lowered network is made.
    """
    ENGINE_RUNS[record] = dict(
        network=f"{build}/network",
        rtl=f"{hardware}/rtl",
        inputs=[str(inputs)] if inputs else [],
        settings=Settings.checked(settings or {}, "hardware").changed(),
    )
    return record


def _build(key):
    return lambda wildcards: BUILDS[wildcards.build][key]


def _stage_settings(stage):
    return lambda wildcards: STAGES[stage].settings_among(BUILDS[wildcards.build]["settings"])


def _if_asked(key, path):
    return lambda wildcards: [path] if BUILDS[wildcards.build][key] else []


def _engine_run(key):
    return lambda wildcards: ENGINE_RUNS[f"{wildcards.folder}/{wildcards.run}.run.json"][key]


def _memory(least):
    """Megabytes for a stage, which grow with the model and the inputs."""

    def needed(wildcards):
        given = BUILDS[wildcards.build]
        model, inputs = (
            sum(os.path.getsize(file) for file in files if os.path.isfile(file))
            for files in ([given["model"]], given["inputs"])
        )
        return least + (12 * model + 3 * inputs) // 2**20

    return needed


# Only some builds have these folders, so they cannot be outputs.
REWRITES["fold"] = lambda wildcards: [f"{wildcards.build}/finn"]
REWRITES["simulate"] = lambda wildcards: [f"{wildcards.build}/waveforms"]


wildcard_constraints:
    build=".*(build|stock)",


rule lower:
    """Turn the model into an exact integer network, and check that against the model's executor."""
    input:
        _build("custom"),
        model=_build("model"),
        inputs=_build("inputs"),
    output:
        directory("{build}/network"),
    log:
        "{build}/logs/lower.log",
    benchmark:
        "{build}/benchmarks/lower.tsv"
    threads: 1
    resources:
        mem_mb=_memory(1500),
    params:
        _STAGE,
        stage="lower",
        settings=_stage_settings("lower"),
    script:
        JOB


rule fold:
    """Choose the back end, and each layer's folding or the engine's size. Synthesis checks the fit."""
    input:
        rules.lower.output,
        _build("custom"),
        rtl_files("common", "dataflow", "engine"),
        model=_build("model"),
    output:
        "{build}/folding.json",
    log:
        "{build}/logs/fold.log",
    benchmark:
        "{build}/benchmarks/fold.tsv"
    threads: lambda wildcards: CORES if BUILDS[wildcards.build]["synthesise"] else 1
    resources:
        mem_mb=_memory(3000),
    params:
        _STAGE,
        stage="fold",
        settings=_stage_settings("fold"),
        synthesise=_build("synthesise"),
        must_fit=_build("must_fit"),
    script:
        JOB


rule stitch:
    """Write the RTL, its interface sheet and the host's code."""
    input:
        rules.lower.output,
        rules.fold.output,
        _build("custom"),
        rtl_files("common", "dataflow", "engine", "board"),
    output:
        directory("{build}/rtl"),
    log:
        "{build}/logs/stitch.log",
    benchmark:
        "{build}/benchmarks/stitch.tsv"
    threads: 1
    resources:
        mem_mb=_memory(1000),
    params:
        _STAGE,
        stage="stitch",
        settings=_stage_settings("stitch"),
    script:
        JOB


rule simulate:
    """Run every input through the RTL, with and without stalls, against the reference."""
    input:
        rules.stitch.output,
        _build("custom"),
        inputs=_build("inputs"),
    output:
        "{build}/outputs.npy",
        "{build}/simulation.json",
    log:
        "{build}/logs/simulate.log",
    benchmark:
        "{build}/benchmarks/simulate.tsv"
    threads: CORES
    resources:
        mem_mb=_memory(2000),
    params:
        _STAGE,
        stage="simulate",
        settings=_stage_settings("simulate"),
    script:
        JOB


rule synthesise:
    """Count each layer's resources, and find the longest logic path."""
    input:
        rules.stitch.output,
    output:
        "{build}/synthesis.json",
    log:
        "{build}/logs/synthesise.log",
    benchmark:
        "{build}/benchmarks/synthesise.tsv"
    threads: CORES
    resources:
        mem_mb=3000,
    params:
        _STAGE,
        stage="synthesise",
        settings=_stage_settings("synthesise"),
    script:
        JOB


rule bitstream:
    """Put the design behind a serial link, place and route it with nextpnr, and pack the bitstream."""
    input:
        rules.stitch.output,
        rtl_files("common", "board"),
    output:
        directory("{build}/board"),
    log:
        "{build}/logs/bitstream.log",
    benchmark:
        "{build}/benchmarks/bitstream.tsv"
    threads: 1
    resources:
        mem_mb=2000,
    params:
        _STAGE,
        stage="bitstream",
        settings=_stage_settings("bitstream"),
    script:
        JOB


rule build_metrics:
    """Gather a build's figures."""
    input:
        "{build}/simulation.json",
        _if_asked("synthesise", "{build}/synthesis.json"),
        _if_asked("route", "{build}/board"),
    output:
        "{build}/metrics.json",
    log:
        "{build}/logs/metrics.log",
    benchmark:
        "{build}/benchmarks/metrics.tsv"
    localrule: True
    threads: 1
    resources:
        mem_mb=500,
    params:
        _STAGE,
        stage="metrics",
        settings=_stage_settings("metrics"),
        synthesise=_build("synthesise"),
        route=_build("route"),
    script:
        JOB


rule engine_run:
    """Compile a network for an existing engine, and check it there with and without stalls."""
    input:
        network=_engine_run("network"),
        rtl=_engine_run("rtl"),
        inputs=_engine_run("inputs"),
    output:
        record="{folder}/{run,[^/]+}.run.json",
    log:
        "{folder}/logs/{run}.log",
    benchmark:
        "{folder}/benchmarks/{run}.tsv"
    threads: 1
    resources:
        mem_mb=1500,
    params:
        "gatewright.engine.backend:write_run",
        settings=_engine_run("settings"),
    script:
        JOB
