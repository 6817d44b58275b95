# Gatewright's workflow. workflow/rules/common.smk says how to add an experiment.


include: "workflow/rules/common.smk"
include: "workflow/rules/stages/data.smk"
include: "workflow/rules/stages/design.smk"
include: "workflow/rules/stages/build.smk"
include: "workflow/rules/stages/training.smk"
include: "workflow/rules/papers/underwater.smk"
include: "workflow/rules/papers/mobilenet.smk"
include: "workflow/rules/papers/grid.smk"
include: "workflow/rules/papers/noc.smk"
include: "workflow/rules/papers/riscv.smk"
include: "workflow/rules/papers/snn.smk"
include: "workflow/rules/papers/detector.smk"
include: "workflow/rules/papers/isp.smk"
include: "workflow/rules/papers/knn.smk"
include: "workflow/rules/papers/trainer.smk"
include: "workflow/rules/papers/benchmark.smk"
include: "workflow/rules/papers/mlperf.smk"
# Includes go above this line: stages first, then experiments.
include: "workflow/rules/stages/own.smk"
include: "workflow/rules/stages/report.smk"


refuse_unknown_settings()


rule all:
    """Every experiment, and the report on them."""
    default_target: True
    input:
        REPORT,


rule neuromorphic:
    """The four systems of the neuromorphic overview."""
    input:
        [f"{RESULTS}/{name}/metrics.csv" for name in ("snn", "detector", "isp", "knn")],


track_sources()
