# Nearest-neighbour search in LiDAR scans: a few shapes of one RTL design, and studies that set its registers.

from gatewright.blocks.knn import cases as knn_cases

KNN, KNN_DIR = experiment("knn")
KNN_STUDIES = knn_cases.studies(KNN)
KNN_DESIGN = f"{KNN_DIR}/designs/{{design}}"
# The experiment's own design comes first.
KNN_DESIGNS = list(dict.fromkeys(case["design"] for cases in KNN_STUDIES.values() for case in cases))


def knn_scan_inputs(scans):
    """A file of a listed data set comes with its folder."""
    files = [Path(scan) for scan in scans if isinstance(scan, str)]
    listed = {Path("data", name) for name in LISTINGS}
    return sorted({str(next(iter(listed.intersection(file.parents)), file)) for file in files})


def knn_study_inputs(wildcards):
    cases = KNN_STUDIES[wildcards.study]
    designs = sorted({case["design"] for case in cases})
    scans = knn_scan_inputs(scan for case in cases for scan in case["scans"])
    return scans + expand(f"{KNN_DESIGN}/{{part}}", design=designs, part=["rtl", "simulator"])


rule knn_design:
    """The RTL for BRANCHESxCHANNELS, in a folder of its own."""
    input:
        rtl_files("knn", "common"),
    output:
        directory(f"{KNN_DESIGN}/rtl"),
    log:
        f"{KNN_DIR}/logs/design/{{design}}.log",
    benchmark:
        f"{KNN_DIR}/benchmarks/design/{{design}}.tsv"
    wildcard_constraints:
        design=r"\d+x\d+",
    threads: 1
    resources:
        mem_mb=200,
    script:
        "../../scripts/knn_design.py"


rule knn_simulator:
    input:
        rtl=f"{KNN_DESIGN}/rtl",
    output:
        directory(f"{KNN_DESIGN}/simulator"),
    log:
        f"{KNN_DIR}/logs/simulator/{{design}}.log",
    benchmark:
        f"{KNN_DIR}/benchmarks/simulator/{{design}}.tsv"
    threads: 1
    resources:
        mem_mb=1000,
    script:
        "../../scripts/design_simulator.py"


rule knn_synthesise:
    input:
        rtl=f"{KNN_DESIGN}/rtl",
    output:
        f"{KNN_DESIGN}/synthesis.json",
    log:
        f"{KNN_DIR}/logs/synthesise/{{design}}.log",
    benchmark:
        f"{KNN_DIR}/benchmarks/synthesise/{{design}}.tsv"
    threads: 1
    resources:
        mem_mb=3000,
    params:
        device=KNN["device"],
    script:
        "../../scripts/design_synthesise.py"


rule knn_study:
    """Each search of a study through the RTL, with and without stalls."""
    input:
        knn_study_inputs,
    output:
        f"{KNN_DIR}/studies/{{study}}.json",
    log:
        f"{KNN_DIR}/logs/study/{{study}}.log",
    benchmark:
        f"{KNN_DIR}/benchmarks/study/{{study}}.tsv"
    threads: 1
    resources:
        mem_mb=1000,
    params:
        cases=lambda wildcards: KNN_STUDIES[wildcards.study],
        designs=f"{KNN_DIR}/designs",
        seed=KNN["seed"],
    script:
        "../../scripts/knn_study.py"


rule knn_cpu:
    """The time that k-d tree libraries take."""
    input:
        knn_scan_inputs(KNN["pairs"][KNN["scored"]]),
    output:
        f"{KNN_DIR}/cpu.json",
    log:
        f"{KNN_DIR}/logs/cpu.log",
    benchmark:
        f"{KNN_DIR}/benchmarks/cpu.tsv"
    threads: 1
    resources:
        mem_mb=500,
    params:
        scans=KNN["pairs"][KNN["scored"]],
        k=KNN["search"]["k"],
        points=KNN["points"],
        sizes=KNN["sizes"],
        tolerances=KNN["tolerances"],
        seed=KNN["seed"],
    script:
        "../../scripts/knn_cpu.py"


add_tables(
    "knn",
    "gatewright.blocks.knn.tables:write_tables",
    inputs={
        "measured": expand(rules.knn_study.output, study=KNN_STUDIES),
        "cpu": str(rules.knn_cpu.output),
        "synthesis": expand(
            rules.knn_synthesise.output, design=KNN_DESIGNS[: None if KNN["comparable"] else 1]
        ),
    },
    tables=[*KNN_STUDIES, "resources", "cpu", "cpu_tradeoff"],
    figures=["sizes.png", "neighbours.png", "techniques.png", "scaling.png", "tradeoff.png"],
    params={"max_clock_mhz": KNN["max_clock_mhz"], "comparable": KNN["comparable"]},
)
