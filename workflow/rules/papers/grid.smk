# Guo et al.'s grid inspection: LeNet-5 and AlexNet before and after unrolling, pruning and semi-batching.

from gatewright.papers.grid.settings import Grid

GRID, GRID_DIR = experiment("grid", Grid)
_has_photos = GRID["data"]["source"] == "insulator-defect"


wildcard_constraints:
    grid_network="lenet|alexnet",


rule grid_crops:
    """Cut the four classes from the photos, at the size that a network takes."""
    input:
        **({"folder": "data/insulator-defect"} if _has_photos else {}),
    output:
        samples=f"{GRID_DIR}/{{grid_network}}/samples.npz",
    log:
        f"{GRID_DIR}/{{grid_network}}/logs/crops.log",
    benchmark:
        f"{GRID_DIR}/{{grid_network}}/benchmarks/crops.tsv"
    threads: 1
    resources:
        mem_mb=1000,
    params:
        "gatewright.papers.grid.crops:write_crops",
        data=GRID["data"],
        side=lambda wildcards: GRID[wildcards.grid_network]["side"],
    script:
        JOB


rule grid_inputs:
    """The test crops that a design is fed."""
    input:
        samples=rules.grid_crops.output.samples,
    output:
        inputs=f"{GRID_DIR}/{{grid_network}}/inputs/{{most}}.npy",
    log:
        f"{GRID_DIR}/{{grid_network}}/logs/inputs_{{most}}.log",
    benchmark:
        f"{GRID_DIR}/{{grid_network}}/benchmarks/inputs_{{most}}.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        "gatewright.data.samples:write_test_inputs",
    script:
        JOB


rule grid_searches:
    """Solve the roofline model exactly and by the paper's genetic algorithm."""
    input:
        network=f"{GRID_DIR}/{{grid_network}}/after/build/network",
    output:
        record=f"{GRID_DIR}/{{grid_network}}/searches.json",
    log:
        f"{GRID_DIR}/{{grid_network}}/logs/searches.log",
    benchmark:
        f"{GRID_DIR}/{{grid_network}}/benchmarks/searches.tsv"
    threads: 1
    resources:
        mem_mb=1500,
    params:
        "gatewright.papers.grid.studies:write_searches",
        hardware=lambda wildcards: GRID[wildcards.grid_network]["hardware"],
        search=GRID["search"],
    script:
        JOB


def _add_grid_network(name):
    """Train every seed, build every design from the first, and return the tables' inputs."""
    settings, folder = GRID[name], f"{GRID_DIR}/{name}"
    designs, seeds = settings["designs"], settings["seeds"]
    add_training(f"{folder}/runs", f"{folder}/samples.npz", settings["training"])
    for label, design in designs.items():
        add_build(
            f"{folder}/{label}/build",
            model=f"{folder}/runs/seed{seeds[0]}/{design['model']}/model.onnx",
            inputs=f"{folder}/inputs/{design['crops']}.npy",
            settings=settings["hardware"] | design["hardware"],
            synthesise=design.get("synthesise", False),
        )
    models = dict.fromkeys(["float", *(design["model"] for design in designs.values())])
    return {
        f"{name}_samples": f"{folder}/samples.npz",
        f"{name}_records": [
            f"{folder}/runs/seed{seed}/{model}/record.json" for model in models for seed in seeds
        ],
        f"{name}_builds": [f"{folder}/{label}/build/metrics.json" for label in designs],
        f"{name}_outputs": [f"{folder}/{label}/build/outputs.npy" for label in designs],
        f"{name}_searches": f"{folder}/searches.json",
    }


add_tables(
    "grid",
    "gatewright.papers.grid.tables:write_tables",
    inputs=_add_grid_network("lenet") | _add_grid_network("alexnet"),
    tables=["parameters", "speed", "techniques", "accuracy", "search", "front"],
    figures=["roofline.png"],
    params={"settings": GRID},
)
