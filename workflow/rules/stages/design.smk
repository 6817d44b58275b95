# The rules that every design has: its RTL, its simulator and its synthesis.


def add_design(name, folder, function, rtl, device, params=None, inputs=None, synthesis=None):
    """Add the rules NAME_design, NAME_simulator and NAME_synthesise.

    They make rtl/, simulator/ and synthesis.json in `folder`, which may hold wildcards. `function`
    ("module:function") writes the design, and is called as JOB calls any: with `folder`, and the named
    `inputs` and `params`. `rtl` names the folders of rtl/ that it builds from. `synthesis` is another
    path for synthesis.json, which may add a wildcard for the device.
    """
    synthesis = synthesis or f"{folder}/synthesis.json"
    synthesis_folder = os.path.dirname(synthesis)

    rule:
        name:
            f"{name}_design"
        input:
            rtl_files("common", *rtl),
            **(inputs or {}),
        output:
            folder=directory(f"{folder}/rtl"),
        log:
            f"{folder}/logs/design.log",
        benchmark:
            f"{folder}/benchmarks/design.tsv"
        threads: 1
        resources:
            mem_mb=500,
        params:
            function,
            **(params or {}),
        script:
            JOB

    rule:
        name:
            f"{name}_simulator"
        input:
            rtl=f"{folder}/rtl",
        output:
            folder=directory(f"{folder}/simulator"),
        log:
            f"{folder}/logs/simulator.log",
        benchmark:
            f"{folder}/benchmarks/simulator.tsv"
        threads: CORES
        resources:
            mem_mb=1500,
        params:
            "gatewright.eda.jobs:write_simulator",
        script:
            JOB

    rule:
        name:
            f"{name}_synthesise"
        input:
            rtl=f"{folder}/rtl",
        output:
            record=synthesis,
        log:
            f"{synthesis_folder}/logs/synthesise.log",
        benchmark:
            f"{synthesis_folder}/benchmarks/synthesise.tsv"
        threads: CORES
        resources:
            mem_mb=3000,
        params:
            "gatewright.eda.jobs:write_synthesis",
            device=device,
        script:
            JOB
