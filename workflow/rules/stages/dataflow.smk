# From a QONNX model to verified, synthesised RTL.

# Folder to the model, inputs and settings of the build in it.
BUILDS = {}
_LOWERING = ("input_type", "top_k", "reloadable", "before")


def add_build(folder, model, inputs=None, settings=None, synthesise=True, route=False):
    """Make rtl/, outputs.npy and metrics.json available in `folder`, whose name ends in "build".

    `settings` follow hardware.schema.yaml. Without `inputs`, the design is simulated on seeded random ones.
    `route` adds board/, with a bitstream for the ULX3S, and puts its clock into metrics.json.
    """
    settings = configuration.check(settings or {}, "hardware", "hardware")
    custom = [file for side in ("before", "after") for file in settings.get(side, {}).get("files", [])]
    BUILDS[folder] = dict(
        model=str(model),
        inputs=str(inputs) if inputs else [],
        custom=custom,
        settings=settings,
        synthesise=synthesise,
        route=route,
    )


def _build(key):
    return lambda wildcards: BUILDS[wildcards.build][key]


def _hardware(only=None, without=()):
    """The settings that a step uses, so that a change to the others does not repeat it."""

    def chosen(wildcards):
        settings = BUILDS[wildcards.build]["settings"]
        return {
            key: value for key, value in settings.items() if key in (only or settings) and key not in without
        }

    return chosen


def _memory(least):
    """Megabytes for a step, which grow with the model and the inputs."""

    def needed(wildcards):
        files = [BUILDS[wildcards.build][key] for key in ("model", "inputs")]
        model, inputs = (os.path.getsize(file) if file and os.path.isfile(file) else 0 for file in files)
        return least + (12 * model + 3 * inputs) // 2**20

    return needed


wildcard_constraints:
    build=".*build",


rule lower:
    """Turn the model into an exact integer network, and check that against QONNX's executor."""
    input:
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
        settings=_hardware(only=_LOWERING),
    script:
        "../../scripts/lower.py"


rule fold:
    """Choose the back end, and each layer's folding or the engine's size. Synthesis checks the fit."""
    input:
        rules.lower.output,
        _build("custom"),
        rtl_files("common", "dataflow", "engine"),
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
        settings=_hardware(without=["trace"]),
        synthesise=_build("synthesise"),
    script:
        "../../scripts/fold.py"


rule stitch:
    """Write the RTL, its interface sheet and the host's code."""
    input:
        rules.lower.output,
        rules.fold.output,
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
        settings=_hardware(without=["trace"]),
    script:
        "../../scripts/stitch.py"


rule simulate:
    """Run every input through the RTL, with and without stalls, against the reference."""
    input:
        rules.stitch.output,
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
        settings=_hardware(only=["before", "after", "trace", "clock_mhz", "stalled_frames", "engine"]),
    script:
        "../../scripts/simulate.py"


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
        settings=_hardware(only=["device", "max_resources"]),
    script:
        "../../scripts/synthesise.py"


rule build_metrics:
    """Gather a build's figures."""
    input:
        "{build}/simulation.json",
        synthesis=lambda wildcards: ["{build}/synthesis.json"] * BUILDS[wildcards.build]["synthesise"],
        board=lambda wildcards: ["{build}/board"] * BUILDS[wildcards.build].get("route", False),
    output:
        "{build}/metrics.json",
    log:
        "{build}/logs/metrics.log",
    benchmark:
        "{build}/benchmarks/metrics.tsv"
    localrule: True
    threads: 1
    resources:
        mem_mb=200,
    params:
        settings=_hardware(only=["clock_mhz"]),
    script:
        "../../scripts/build_metrics.py"
