# Gatewright's workflow. workflow/rules/common.smk says how to add an experiment.


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/dataflow.smk"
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


refuse_unknown_settings()


rule all:
    """Every experiment."""
    default_target: True
    input:
        [f"{RESULTS}/{name}/metrics.csv" for name in TABLES],


rule tables:
    """Tables and figures from the measurements that exist. It has no inputs, so nothing is measured."""
    log:
        f"{RESULTS}/logs/tables.log",
    threads: 1
    resources:
        mem_mb=1000,
    params:
        experiments=measured_experiments(),
    script:
        "workflow/scripts/tables.py"


track_sources()
