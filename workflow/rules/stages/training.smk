# Training, for any experiment that has a file of gatewright.data.samples.Samples:
#
#     measurements = add_classifier(
#         DEMO_DIR, f"{DEMO_DIR}/samples.npz", training={...}, hardware={...}, bits=8, seeds=[0], sweep=[2, 4]
#     )
#     add_tables(
#         "demo",
#         "gatewright.report.classifier:write_tables",
#         inputs=measurements,
#         tables=CLASSIFIER_TABLES,
#         figures=CLASSIFIER_FIGURES,
#     )
#
# `training` follows training.schema.yaml, whose $defs also hold `bits`, `seeds` and `sweep`.

CLASSIFIER_TABLES = ["samples", "training", "platforms", "recall", "confusion", "sweep"]
CLASSIFIER_FIGURES = ["training.png", "confusion.png", "sweep.png"]
# Folder to the samples, settings and further inputs of the runs in it.
TRAININGS = {}
_TRAINING_DEFAULTS = configuration.read_yaml(ROOT / "config" / "training.yaml")


def add_training(folder, samples, settings, code=()):
    """Make these targets available in `folder`, for any seed S and widths W and A:

    seedS/float/{weights.safetensors,record.json}, seedS/wWaA/{model.onnx,record.json} and test_inputs.npy.
    With `prune`, seedS/pruned/ comes between the two, and seedS/wWaA-unpruned/ goes without it.
    `code` are the files of a user's own topology: a change to one trains again, and its folder is importable.
    """
    defaults = {key: value for key, value in _TRAINING_DEFAULTS.items() if key != "prune" or key in settings}
    settings = configuration.check(configuration.merge(defaults, settings), "training", "training")
    TRAININGS[folder] = dict(samples=str(samples), settings=settings, code=list(map(str, code)))


def add_classifier(
    folder,
    samples,
    training,
    hardware,
    bits=8,
    seeds=(0,),
    sweep=(),
    inputs=None,
    code=(),
    synthesise=True,
    synthesise_sweep=True,
):
    """Train and build each seed at `bits` and the first at each width of `sweep`; return the tables' inputs.

    Only the first seed is synthesised. `inputs` replaces the test samples as what the RTL is fed.
    """
    add_training(f"{folder}/runs", samples, training, code)
    measurements = dict(samples=samples, twins=[], quantised=[], outputs=[], builds=[])
    trials = [(seed, _widths(bits)) for seed in seeds] + [(seeds[0], _widths(other)) for other in sweep]
    for seed, widths in dict.fromkeys(trials):
        run = f"{folder}/runs/seed{seed}"
        add_build(
            f"{run}/{widths}/build",
            model=f"{run}/{widths}/model.onnx",
            inputs=inputs or f"{folder}/runs/test_inputs.npy",
            settings=hardware,
            synthesise=synthesise and seed == seeds[0] and (synthesise_sweep or widths == _widths(bits)),
        )
        measurements["twins"].append(f"{run}/float/record.json")
        measurements["quantised"].append(f"{run}/{widths}/record.json")
        measurements["outputs"].append(f"{run}/{widths}/build/outputs.npy")
        measurements["builds"].append(f"{run}/{widths}/build/metrics.json")
    return measurements


def _widths(bits):
    return "w{weights}a{activations}".format(**bits) if isinstance(bits, dict) else f"w{bits}a{bits}"


def _training(key):
    return lambda wildcards: TRAININGS[wildcards.runs][key]


def _settings_without(*keys):
    """The settings that a stage uses, so that a change to the others does not repeat it."""
    return lambda wildcards: {k: v for k, v in TRAININGS[wildcards.runs]["settings"].items() if k not in keys}


def _is_pruned(wildcards):
    return "prune" in TRAININGS[wildcards.runs]["settings"] and not wildcards.unpruned


wildcard_constraints:
    unpruned="(-unpruned)?",
    seed=r"\d+",
    weight_bits=r"\d+",
    activation_bits=r"\d+",


rule train_twin:
    """Train the float network. An interrupted run resumes from its checkpoint."""
    input:
        samples=_training("samples"),
        code=_training("code"),
    output:
        weights="{runs}/seed{seed}/float/weights.safetensors",
        record="{runs}/seed{seed}/float/record.json",
    log:
        "{runs}/seed{seed}/float/train.log",
    benchmark:
        "{runs}/seed{seed}/float/train.tsv"
    threads: lambda wildcards: TRAININGS[wildcards.runs]["settings"]["threads"]
    resources:
        mem_mb=lambda wildcards, input: 1500 + 3 * int(input.size_mb),
    params:
        settings=_settings_without("prune", "fine_tune", "threads"),
    script:
        "../../scripts/train_twin.py"


rule prune:
    """Prune the float network's dense layers, every neuron alike, and retrain it."""
    input:
        samples=_training("samples"),
        code=_training("code"),
        weights=rules.train_twin.output.weights,
    output:
        weights="{runs}/seed{seed}/pruned/weights.safetensors",
        record="{runs}/seed{seed}/pruned/record.json",
    log:
        "{runs}/seed{seed}/pruned/train.log",
    benchmark:
        "{runs}/seed{seed}/pruned/train.tsv"
    threads: lambda wildcards: TRAININGS[wildcards.runs]["settings"]["threads"]
    resources:
        mem_mb=lambda wildcards, input: 1500 + 7 * int(input.size_mb),
    params:
        settings=_settings_without("fine_tune", "threads"),
    script:
        "../../scripts/prune.py"


rule fine_tune:
    """Quantise the float network with Brevitas, train on, and export QONNX."""
    input:
        samples=_training("samples"),
        code=_training("code"),
        weights=lambda wildcards: (rules.prune if _is_pruned(wildcards) else rules.train_twin).output.weights,
    output:
        model="{runs}/seed{seed}/w{weight_bits}a{activation_bits}{unpruned}/model.onnx",
        record="{runs}/seed{seed}/w{weight_bits}a{activation_bits}{unpruned}/record.json",
    log:
        "{runs}/seed{seed}/w{weight_bits}a{activation_bits}{unpruned}/train.log",
    benchmark:
        "{runs}/seed{seed}/w{weight_bits}a{activation_bits}{unpruned}/train.tsv"
    threads: lambda wildcards: TRAININGS[wildcards.runs]["settings"]["threads"]
    resources:
        mem_mb=lambda wildcards, input: 1500 + 7 * int(input.size_mb),
    params:
        settings=lambda wildcards: _settings_without("threads", *["prune"] * (not _is_pruned(wildcards)))(
            wildcards
        ),
    script:
        "../../scripts/fine_tune.py"


rule simulation_inputs:
    """The test samples as the network's float inputs, for simulation."""
    input:
        samples=_training("samples"),
    output:
        "{runs}/test_inputs.npy",
    log:
        "{runs}/test_inputs.log",
    benchmark:
        "{runs}/test_inputs.tsv"
    threads: 1
    resources:
        mem_mb=lambda wildcards, input: 300 + 3 * int(input.size_mb),
    script:
        "../../scripts/simulation_inputs.py"
