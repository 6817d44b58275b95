# Nearest-neighbour search in LiDAR scans: a few shapes of one RTL design, and studies that set its registers.

from gatewright.papers.knn import cases as knn_cases
from gatewright.papers.knn.settings import KnnExperiment

KNN, KNN_DIR = experiment("knn", KnnExperiment)
KNN_STUDIES = knn_cases.studies(KNN)
KNN_DESIGN = f"{KNN_DIR}/designs/{{design}}"
# The experiment's own design comes first.
KNN_DESIGNS = list(dict.fromkeys(case["design"] for cases in KNN_STUDIES.values() for case in cases))


def knn_scan_inputs(scans):
    """A file of a listed data set comes with its folder."""
    files = [Path(scan) for scan in scans if isinstance(scan, str)]
    listed = {Path("data", name) for name in LISTINGS}
    return sorted({str(next(iter(listed.intersection(file.parents)), file)) for file in files})


def knn_study_designs(study, part):
    designs = sorted({case["design"] for case in KNN_STUDIES[study]})
    return expand(f"{KNN_DESIGN}/{part}", design=designs)


add_design("knn", KNN_DESIGN, "gatewright.papers.knn.studies:write_named_design", ["knn"], KNN["device"])


rule knn_study:
    """Each search of a study through the RTL, with and without stalls."""
    input:
        lambda wildcards: knn_scan_inputs(
            scan for case in KNN_STUDIES[wildcards.study] for scan in case["scans"]
        ),
        lambda wildcards: knn_study_designs(wildcards.study, "simulator"),
        rtl=lambda wildcards: knn_study_designs(wildcards.study, "rtl"),
    output:
        record=f"{KNN_DIR}/studies/{{study}}.json",
    log:
        f"{KNN_DIR}/logs/study/{{study}}.log",
    benchmark:
        f"{KNN_DIR}/benchmarks/study/{{study}}.tsv"
    threads: 1
    resources:
        mem_mb=1000,
    params:
        "gatewright.papers.knn.studies:run_study",
        cases=lambda wildcards: KNN_STUDIES[wildcards.study],
        seed=KNN["seed"],
    script:
        JOB


rule knn_cpu:
    """The time that k-d tree libraries take."""
    input:
        knn_scan_inputs(KNN["pairs"][KNN["scored"]]),
    output:
        record=f"{KNN_DIR}/cpu.json",
    log:
        f"{KNN_DIR}/logs/cpu.log",
    benchmark:
        f"{KNN_DIR}/benchmarks/cpu.tsv"
    threads: 1
    resources:
        mem_mb=500,
    params:
        "gatewright.papers.knn.software:write_times",
        scans=KNN["pairs"][KNN["scored"]],
        k=KNN["search"]["k"],
        points=KNN["points"],
        sizes=KNN["sizes"],
        tolerances=KNN["tolerances"],
        seed=KNN["seed"],
    script:
        JOB


add_tables(
    "knn",
    "gatewright.papers.knn.tables:write_tables",
    inputs={
        "measured": expand(rules.knn_study.output, study=KNN_STUDIES),
        "cpu": str(rules.knn_cpu.output),
        "synthesis": expand(
            rules.knn_synthesise.output, design=KNN_DESIGNS if KNN["comparable"] else KNN_DESIGNS[:1]
        ),
    },
    tables=[*KNN_STUDIES, "resources", "cpu", "cpu_tradeoff"],
    figures=["sizes.png", "neighbours.png", "techniques.png", "scaling.png", "tradeoff.png"],
    params={"max_clock_mhz": KNN["max_clock_mhz"], "comparable": KNN["comparable"]},
)
