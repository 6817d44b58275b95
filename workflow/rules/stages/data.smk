# Public data sets, of which config/datasets/NAME.tsv becomes the folder data/NAME, and the target `downloads`.

import re

from snakemake.io import flag

from gatewright.flow.tracking import IN_PLACE
from gatewright.papers.mobilenet.settings import Mobilenet

LISTINGS = {path.stem: path for path in (ROOT / "config" / "datasets").glob("*.tsv")}


rule fetch_dataset:
    """Download a data set, or unpack it from GATEWRIGHT_DATA_MIRROR, and verify each file."""
    input:
        listing=lambda wildcards: LISTINGS[wildcards.dataset],
    output:
        folder=flag(directory("data/{dataset}"), IN_PLACE),
    log:
        "results/logs/fetch_dataset/{dataset}.log",
    benchmark:
        "results/benchmarks/fetch_dataset/{dataset}.tsv"
    wildcard_constraints:
        dataset="|".join(map(re.escape, LISTINGS)),
    # A cluster's nodes may have no network, and waiting out a block would outlast a job's time.
    localrule: True
    threads: 1
    resources:
        mem_mb=300,
    params:
        "gatewright.data.fetch:fetch_dataset",
    script:
        JOB


rule fetch_pretrained:
    """Download the weights of one of timm's models."""
    output:
        weights="data/pretrained/{model}.safetensors",
    log:
        "results/logs/fetch_pretrained/{model}.log",
    benchmark:
        "results/benchmarks/fetch_pretrained/{model}.tsv"
    localrule: True
    threads: 1
    resources:
        mem_mb=1500,
    params:
        "gatewright.papers.mobilenet.pretrained:fetch_weights",
    script:
        JOB


def _pretrained_files(wildcards):
    settings = configuration.layered_settings("mobilenet", "paper", config.get("mobilenet", {}))
    models = Mobilenet.checked(settings, "mobilenet").pretrained_models
    return expand(rules.fetch_pretrained.output.weights, model=models)


rule downloads:
    """All that any experiment downloads at either scale: data sets, tools and pretrained models."""
    input:
        expand("data/{dataset}", dataset=sorted(LISTINGS)),
        _pretrained_files,
    log:
        "results/logs/downloads.log",
    localrule: True
    threads: 1
    resources:
        mem_mb=1500,
    params:
        "gatewright.eda.tools:install_all",
    script:
        JOB
