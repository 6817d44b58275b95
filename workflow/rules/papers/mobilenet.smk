# MobileNetV2 on the engine: quantise, build, run every variant on that one RTL, and score the test sets.

from gatewright.papers.mobilenet.settings import Mobilenet

MOBILENET, MOBILENET_DIR = experiment("mobilenet", Mobilenet)
_mobilenet_sizes = MOBILENET["sizes"]
_mobilenet_general = [f"general_{size}" for size in _mobilenet_sizes]
_mobilenet_main = f"{MOBILENET_DIR}/{_mobilenet_general[0]}"
_mobilenet_hardware = MOBILENET["hardware"] | {"arch": "engine"}
# Each model's data set and input size.
_mobilenet_tasks = {
    **{
        name: (MOBILENET["general"]["data"], size) for name, size in zip(_mobilenet_general, _mobilenet_sizes)
    },
    "farm": (MOBILENET["farm"]["data"], _mobilenet_sizes[0]),
    "farm_pruned": (MOBILENET["farm"]["data"], _mobilenet_sizes[0]),
    "second": (MOBILENET["general"]["data"], MOBILENET["second"]["size"]),
}
_mobilenet_scored = [name for name in _mobilenet_tasks if name != "second"]


def _mobilenet_samples(*names):
    return ["{}/data/{}_{}.npz".format(MOBILENET_DIR, *_mobilenet_tasks[name]) for name in names]


def _mobilenet_files(*names):
    files = ["model.onnx", "model.json", "float.npy", "photos.npy", "photo.npy"]
    return expand(f"{MOBILENET_DIR}/{{name}}/{{file}}", name=names, file=files)


def _mobilenet_settings(*keys):
    return {key: MOBILENET[key] for key in ("seed", "training", "simulated_photos", *keys)}


def _mobilenet_without(option):
    return configuration.merge(_mobilenet_hardware, {"engine": {option: False}})


def _mobilenet_pretrained(model):
    return {"pretrained": f"data/pretrained/{model}.safetensors"} if model else {}


rule mobilenet_samples:
    """A data set's photos at one size, split into those that may train or calibrate and those that score."""
    input:
        unpack(
            lambda wildcards: {} if wildcards.source == "digits" else {"folder": f"data/{wildcards.source}"}
        ),
    output:
        samples=f"{MOBILENET_DIR}/data/{{source}}_{{size}}.npz",
    log:
        f"{MOBILENET_DIR}/logs/samples_{{source}}_{{size}}.log",
    benchmark:
        f"{MOBILENET_DIR}/benchmarks/samples_{{source}}_{{size}}.tsv"
    threads: 1
    resources:
        mem_mb=600,
    params:
        "gatewright.papers.mobilenet.photos:write_samples",
    script:
        JOB


rule mobilenet_general:
    """Fold, quantise and export the network at each size, and score its float form."""
    input:
        **_mobilenet_pretrained(MOBILENET["network"]["pretrained"]),
        photos=_mobilenet_samples(*_mobilenet_general),
    output:
        files=_mobilenet_files(*_mobilenet_general),
        weights=f"{MOBILENET_DIR}/float.safetensors",
    log:
        f"{MOBILENET_DIR}/logs/general.log",
    benchmark:
        f"{MOBILENET_DIR}/benchmarks/general.tsv"
    threads: 1
    resources:
        mem_mb=3000,
    params:
        "gatewright.papers.mobilenet.models:write_general",
        settings=_mobilenet_settings("general", "network"),
    script:
        JOB


rule mobilenet_farm:
    """Fine-tune on the farm's task; then prune, and train aware of the quantisation."""
    input:
        photos=_mobilenet_samples("farm")[0],
        weights=rules.mobilenet_general.output.weights,
    output:
        files=_mobilenet_files("farm", "farm_pruned"),
    log:
        f"{MOBILENET_DIR}/logs/farm.log",
    benchmark:
        f"{MOBILENET_DIR}/benchmarks/farm.tsv"
    threads: 1
    resources:
        mem_mb=4000,
    params:
        "gatewright.papers.mobilenet.models:write_farm",
        settings=_mobilenet_settings("farm"),
    script:
        JOB


rule mobilenet_second:
    """Quantise a ResNet, to show that the RTL is not made for one network."""
    input:
        **_mobilenet_pretrained(MOBILENET["second"]["name"] if MOBILENET["second"]["pretrained"] else None),
        photos=_mobilenet_samples("second")[0],
    output:
        model=f"{MOBILENET_DIR}/second/model.onnx",
        inputs=f"{MOBILENET_DIR}/second/photos.npy",
    log:
        f"{MOBILENET_DIR}/logs/second.log",
    benchmark:
        f"{MOBILENET_DIR}/benchmarks/second.tsv"
    threads: 1
    resources:
        mem_mb=3000,
    params:
        "gatewright.papers.mobilenet.second:write_second",
        name=MOBILENET["second"]["name"],
        seed=MOBILENET["seed"],
    script:
        JOB


rule mobilenet_score:
    """Every test photo through the engine's bit-exact model."""
    input:
        networks=expand(f"{MOBILENET_DIR}/{{name}}/build/network", name=_mobilenet_scored),
        samples=_mobilenet_samples(*_mobilenet_scored),
    output:
        scores=expand(f"{MOBILENET_DIR}/{{name}}/int8.npz", name=_mobilenet_scored),
    log:
        f"{MOBILENET_DIR}/logs/score.log",
    benchmark:
        f"{MOBILENET_DIR}/benchmarks/score.tsv"
    threads: 1
    resources:
        mem_mb=1500,
    params:
        "gatewright.papers.mobilenet.studies:score_models",
    script:
        JOB


for _name in _mobilenet_tasks:
    _folder = f"{MOBILENET_DIR}/{_name}"
    add_build(f"{_folder}/build", f"{_folder}/model.onnx", f"{_folder}/photos.npy", _mobilenet_hardware)
add_build(
    f"{_mobilenet_main}/unpacked_build",
    f"{_mobilenet_main}/model.onnx",
    f"{_mobilenet_main}/photo.npy",
    _mobilenet_without("packing"),
    synthesise=MOBILENET["synthesise_unpacked"],
)
_mobilenet_runs = {
    name: add_engine_run(
        f"{MOBILENET_DIR}/{name}/same_rtl.run.json",
        f"{MOBILENET_DIR}/{name}/build",
        f"{_mobilenet_main}/build",
        f"{MOBILENET_DIR}/{name}/{'photos' if name == 'second' else 'photo'}.npy",
        _mobilenet_hardware,
    )
    for name in list(_mobilenet_tasks)[1:]
}
_mobilenet_ablations = [
    add_engine_run(
        f"{_mobilenet_main}/{option}.run.json",
        f"{_mobilenet_main}/build",
        f"{_mobilenet_main}/build",
        f"{_mobilenet_main}/photo.npy",
        _mobilenet_without(option),
    )
    for option in ("fusion", "prefetch", "reordering")
]
add_tables(
    "mobilenet",
    "gatewright.papers.mobilenet.tables:write_tables",
    inputs={
        "built": f"{_mobilenet_main}/build/metrics.json",
        "synthesis": f"{_mobilenet_main}/build/synthesis.json",
        "outputs": f"{_mobilenet_main}/build/outputs.npy",
        "unpacked": f"{_mobilenet_main}/unpacked_build/metrics.json",
        "runs": list(_mobilenet_runs.values()),
        "ablations": _mobilenet_ablations,
        "models": expand(f"{MOBILENET_DIR}/{{name}}/model.json", name=_mobilenet_scored),
        "floats": expand(f"{MOBILENET_DIR}/{{name}}/float.npy", name=_mobilenet_scored),
        "scores": rules.mobilenet_score.output,
    },
    tables=["models", "stages", "resources", "layers", "resolution", "optimisations"],
    figures=["roofline.png"],
    params={"second": MOBILENET["second"], "comparable": MOBILENET["general"]["data"] != "digits"},
)
