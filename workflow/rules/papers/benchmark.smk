# The tuned kernels against stock FINN's on the same networks, and against published figures.

from gatewright.papers.benchmark.settings import Benchmark

BENCHMARK, BENCHMARK_DIR = experiment("benchmark", Benchmark)
BENCHMARK_SPECS = BENCHMARK["networks"] | BENCHMARK["published"]


def _benchmark_files(name):
    """A network's model and inputs, or nothing if its file is in none of the folders."""
    if "file" not in BENCHMARK_SPECS[name]:
        return f"{BENCHMARK_DIR}/{name}/model.onnx", f"{BENCHMARK_DIR}/{name}/inputs.npy"
    paths = (
        Path(folder).expanduser() / BENCHMARK_SPECS[name]["file"] for folder in BENCHMARK["model_folders"]
    )
    return next(((path, None) for path in paths if path.is_file()), None)


def _add_benchmark_builds():
    for name, spec in BENCHMARK_SPECS.items():
        settings = configuration.merge(BENCHMARK["settings"], spec.get("settings", {}))
        if files := _benchmark_files(name):
            add_build(f"{BENCHMARK_DIR}/{name}/build", *files, settings)
        if name in BENCHMARK["networks"]:
            # Yosys maps FINN's shift registers worse than Vivado does, which must not slow the baseline.
            add_stock_build(f"{BENCHMARK_DIR}/{name}/stock", *files, settings, must_fit=False)


_add_benchmark_builds()


rule benchmark_network:
    """Seeded random weights, with batch norm calibrated so that every layer's output varies."""
    output:
        model=f"{BENCHMARK_DIR}/{{network}}/model.onnx",
        inputs=f"{BENCHMARK_DIR}/{{network}}/inputs.npy",
    log:
        f"{BENCHMARK_DIR}/{{network}}/logs/network.log",
    benchmark:
        f"{BENCHMARK_DIR}/{{network}}/benchmarks/network.tsv"
    wildcard_constraints:
        network=r"\w+",
    threads: 1
    resources:
        mem_mb=1500,
    params:
        "gatewright.papers.benchmark.studies:write_network",
        spec=lambda wildcards: {
            key: value for key, value in BENCHMARK_SPECS[wildcards.network].items() if key != "settings"
        },
        samples=BENCHMARK["samples"],
        seed=BENCHMARK["seed"],
    script:
        JOB


rule benchmark_baseline:
    """Stock FINN's side alone."""
    input:
        expand(f"{BENCHMARK_DIR}/{{network}}/stock/metrics.json", network=BENCHMARK["networks"]),
    localrule: True


add_tables(
    "benchmark",
    "gatewright.papers.benchmark.tables:write_tables",
    inputs={
        "stock": rules.benchmark_baseline.input,
        "tuned": [
            f"{BENCHMARK_DIR}/{name}/build/metrics.json" for name in BENCHMARK_SPECS if _benchmark_files(name)
        ],
    },
    tables=["speed", "resources", "cost_model", *(["published"] if BENCHMARK["published"] else [])],
    figures=["speed.png"],
    params={key: BENCHMARK[key] for key in ("networks", "published")},
)
