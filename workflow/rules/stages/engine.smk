# Further networks on an engine that add_build has made: the RTL stays, and only the program changes.

# Record to what is run, on what, and how.
ENGINE_RUNS = {}


def add_engine_run(record, build, hardware, inputs=None, settings=None):
    """Make `record`, a file whose name ends in ".run.json": the network of one build on the RTL of another.

    Both are folders given to add_build. Of `build`, only the lowered network is made.
    """
    ENGINE_RUNS[record] = dict(
        network=f"{build}/network",
        rtl=f"{hardware}/rtl",
        inputs=str(inputs) if inputs else [],
        settings=configuration.check(settings or {}, "hardware", "hardware"),
    )
    return record


def _engine_run(key):
    return lambda wildcards: ENGINE_RUNS[f"{wildcards.folder}/{wildcards.run}.run.json"][key]


rule engine_run:
    """Compile a network for an existing engine, and check it there with and without stalls."""
    input:
        network=_engine_run("network"),
        rtl=_engine_run("rtl"),
        inputs=_engine_run("inputs"),
    output:
        "{folder}/{run,[^/]+}.run.json",
    log:
        "{folder}/logs/{run}.log",
    benchmark:
        "{folder}/benchmarks/{run}.tsv"
    threads: 1
    resources:
        mem_mb=1500,
    params:
        settings=_engine_run("settings"),
    script:
        "../../scripts/engine_run.py"
