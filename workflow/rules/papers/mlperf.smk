# MLPerf Tiny's reference models, built for the shortest latency and checked against LiteRT.

from gatewright.papers.mlperf.settings import MlperfSettings, datasets_of

MLPERF, MLPERF_DIR = experiment("mlperf", MlperfSettings)
MLPERF_MODELS = MLPERF["models"]


def _add_mlperf_builds():
    for name, spec in MLPERF_MODELS.items():
        folder = f"{MLPERF_DIR}/{name}"
        settings = configuration.merge(MLPERF["hardware"], spec.get("hardware", {}))
        add_build(f"{folder}/build", f"{folder}/model.tflite", f"{folder}/inputs.npy", settings)


_add_mlperf_builds()


rule mlperf_model:
    """A reference model as it is, or the stand-in, with its inputs and what LiteRT makes of them."""
    input:
        folders=lambda wildcards: [f"data/{name}" for name in datasets_of(MLPERF_MODELS[wildcards.name])],
    output:
        model=f"{MLPERF_DIR}/{{name}}/model.tflite",
        inputs=f"{MLPERF_DIR}/{{name}}/inputs.npy",
        expected=f"{MLPERF_DIR}/{{name}}/expected.npz",
    log:
        f"{MLPERF_DIR}/{{name}}/logs/model.log",
    benchmark:
        f"{MLPERF_DIR}/{{name}}/benchmarks/model.tsv"
    wildcard_constraints:
        name=r"\w+",
    threads: 1
    resources:
        mem_mb=1000,
    params:
        "gatewright.papers.mlperf.studies:write_model",
        spec=lambda wildcards: {
            key: value for key, value in MLPERF_MODELS[wildcards.name].items() if key != "hardware"
        },
        seed=MLPERF["seed"],
    script:
        JOB


rule mlperf_compare:
    """Count the inputs on which the RTL differs from LiteRT's reference kernels, and score it."""
    input:
        inputs=f"{MLPERF_DIR}/{{name}}/inputs.npy",
        expected=f"{MLPERF_DIR}/{{name}}/expected.npz",
        network=f"{MLPERF_DIR}/{{name}}/build/network",
        outputs=f"{MLPERF_DIR}/{{name}}/build/outputs.npy",
    output:
        record=f"{MLPERF_DIR}/{{name}}/comparison.json",
    log:
        f"{MLPERF_DIR}/{{name}}/logs/compare.log",
    benchmark:
        f"{MLPERF_DIR}/{{name}}/benchmarks/compare.tsv"
    wildcard_constraints:
        name=r"\w+",
    threads: 1
    resources:
        mem_mb=1000,
    params:
        "gatewright.papers.mlperf.studies:compare",
    script:
        JOB


add_tables(
    "mlperf",
    "gatewright.papers.mlperf.tables:write_tables",
    inputs={
        "builds": expand(f"{MLPERF_DIR}/{{name}}/build/metrics.json", name=MLPERF_MODELS),
        "syntheses": expand(f"{MLPERF_DIR}/{{name}}/build/synthesis.json", name=MLPERF_MODELS),
        "comparisons": expand(f"{MLPERF_DIR}/{{name}}/comparison.json", name=MLPERF_MODELS),
    },
    tables=["latency", "resources", "outputs"],
    figures=["latency.png"],
    params={"models": MLPERF_MODELS},
)
