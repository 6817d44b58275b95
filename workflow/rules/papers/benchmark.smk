# The tuned kernels against stock FINN's on the same networks, and against published figures.

BENCHMARK, BENCHMARK_DIR = experiment("benchmark")
BENCHMARK_SPECS = BENCHMARK["networks"] | BENCHMARK["published"]
BENCHMARK_CLAIMS = str(ROOT / "config" / "claims" / "benchmark.yaml")


def _benchmark_files(name):
    """A network's model and inputs, or nothing if its file is in none of the folders."""
    if "file" not in BENCHMARK_SPECS[name]:
        return f"{BENCHMARK_DIR}/{name}/model.onnx", f"{BENCHMARK_DIR}/{name}/inputs.npy"
    paths = (
        Path(folder).expanduser() / BENCHMARK_SPECS[name]["file"] for folder in BENCHMARK["model_folders"]
    )
    return next(((path, None) for path in paths if path.is_file()), None)


def _add_benchmark_builds():
    for folder in BENCHMARK["model_folders"]:
        if not Path(folder).expanduser().is_dir():
            raise GatewrightError(f"Setting `benchmark.model_folders` names {folder}, which is no folder.")
    for name in BENCHMARK["networks"].keys() & BENCHMARK["published"].keys():
        raise GatewrightError(f"`{name}` is under both `benchmark.networks` and `published`. Rename one.")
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
        spec=lambda wildcards: {
            key: value for key, value in BENCHMARK_SPECS[wildcards.network].items() if key != "settings"
        },
        samples=BENCHMARK["samples"],
        seed=BENCHMARK["seed"],
    script:
        "../../scripts/benchmark_network.py"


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
        "claims": BENCHMARK_CLAIMS,
    },
    tables=["speed", "resources", "cost_model", *["published"] * bool(BENCHMARK["published"])],
    figures=["speed.png"],
    params={key: BENCHMARK[key] for key in ("networks", "published")},
)
