# Public data sets: config/datasets/NAME.tsv becomes the folder data/NAME.

import re

LISTINGS = {path.stem: path for path in (ROOT / "config" / "datasets").glob("*.tsv")}


rule fetch_dataset:
    """Download a data set, or unpack it from GATEWRIGHT_DATA_MIRROR, and verify each file."""
    input:
        listing=lambda wildcards: LISTINGS[wildcards.dataset],
    output:
        folder=directory("data/{dataset}"),
    log:
        "results/logs/fetch_dataset/{dataset}.log",
    benchmark:
        "results/benchmarks/fetch_dataset/{dataset}.tsv"
    wildcard_constraints:
        dataset="|".join(map(re.escape, LISTINGS)),
    threads: 1
    resources:
        mem_mb=300,
    script:
        "../../scripts/fetch_dataset.py"
