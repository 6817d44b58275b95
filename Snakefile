# Gatewright's workflow. workflow/rules/common.smk says how to add an experiment.


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/dataflow.smk"
include: "workflow/rules/board.smk"
include: "workflow/rules/engine.smk"
include: "workflow/rules/training.smk"
include: "workflow/rules/underwater.smk"
include: "workflow/rules/mobilenet.smk"
include: "workflow/rules/grid.smk"
include: "workflow/rules/noc.smk"
include: "workflow/rules/riscv.smk"
include: "workflow/rules/snn.smk"
include: "workflow/rules/detector.smk"
include: "workflow/rules/isp.smk"
include: "workflow/rules/knn.smk"
include: "workflow/rules/trainer.smk"
include: "workflow/rules/stock.smk"
include: "workflow/rules/benchmark.smk"
# Includes go above this line: stages first, then experiments.
include: "workflow/rules/own.smk"
include: "workflow/rules/report.smk"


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
