# From a QONNX model to verified, synthesised RTL of stock FINN's kernels.

# Folder to the model, inputs and settings of the stock build in it.
STOCK_BUILDS = {}


def add_stock_build(folder, model, inputs=None, settings=None, synthesise=True, must_fit=True):
    """As add_build, with FINN's own kernels and folding, in a folder whose name ends in "stock".

    Without `must_fit`, the fastest design within the DSPs stands, however large Yosys finds it.
    """
    STOCK_BUILDS[folder] = dict(
        model=str(model),
        inputs=str(inputs) if inputs else [],
        settings=configuration.check(settings or {}, "hardware", "hardware"),
        synthesise=synthesise,
        must_fit=must_fit,
    )


def _stock(key):
    return lambda wildcards: STOCK_BUILDS[wildcards.stock][key]


rule stock_finn:
    """One job, as simulation sizes the FIFOs and synthesis picks among the foldings."""
    input:
        # For pooling, top-k and tlast.
        rtl_files("common", "dataflow"),
        model=_stock("model"),
        inputs=_stock("inputs"),
    output:
        directory("{stock}/rtl"),
        "{stock}/outputs.npy",
        "{stock}/metrics.json",
    log:
        "{stock}/logs/stock_finn.log",
    benchmark:
        "{stock}/benchmarks/stock_finn.tsv"
    wildcard_constraints:
        stock=".*stock",
    threads: CORES
    resources:
        mem_mb=3000,
    params:
        settings=_stock("settings"),
        synthesise=_stock("synthesise"),
        must_fit=_stock("must_fit"),
    script:
        "../../scripts/stock_finn.py"
