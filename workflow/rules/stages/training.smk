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
# gatewright.training.settings states `training`, `bits` and `seeds`.

from gatewright.fidelity import DEFAULT_MAX_LOSS
from gatewright.training.settings import Training

CLASSIFIER_TABLES = ["samples", "training", "platforms", "recall", "confusion", "sweep"]
CLASSIFIER_FIGURES = ["training.png", "confusion.png", "sweep.png"]
# Folder to the samples, settings and further inputs of the runs in it.
TRAININGS = {}


def add_training(folder, samples, settings, code=(), max_losses=None):
    """Make these targets available in `folder`, named results/.../runs, for any seed S and widths W and A:

    seedS/float/{weights.safetensors,record.json}, seedS/wWaA/{model.onnx,record.json} and test_inputs.npy.
    With `prune`, seedS/pruned/ comes between the two, and seedS/wWaA-unpruned/ goes without it.
    `code` are further inputs, such as the file of a user's own topology. `max_losses` gives the limit on
    lost accuracy for some wWaA.
    """
    checked = Training.checked(settings, "training")
    TRAININGS[folder] = dict(
        samples=str(samples),
        settings=checked.model_dump(mode="json", exclude_unset=True),
        threads=checked.threads,
        code=list(map(str, code)),
        max_losses=max_losses or {},
    )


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
    max_loss=DEFAULT_MAX_LOSS,
):
    """Train and build each seed at `bits` and the first at each width of `sweep`; return the tables' inputs.

    Only the first seed is synthesised. `inputs` replaces the test samples as what the RTL is fed.
    `max_loss` holds at `bits` alone, since a sweep is there to show what other widths lose.
    """
    add_training(f"{folder}/runs", samples, training, code, _max_losses(bits, max_loss))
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


def _max_losses(bits, max_loss):
    """The workflow's own `max_loss` is laid over every experiment's."""
    return {_widths(bits): max_loss if config["max_loss"] is None else config["max_loss"]}


def _widths_of(wildcards):
    return f"w{wildcards.weight_bits}a{wildcards.activation_bits}"


def _training(key):
    return lambda wildcards: TRAININGS[wildcards.runs][key]


def _settings_without(wildcards, *unused):
    """The settings that a stage uses, so that a change to the others does not repeat it."""
    settings = TRAININGS[wildcards.runs]["settings"]
    return {key: value for key, value in settings.items() if key not in ("threads", *unused)}


def _is_pruned(wildcards):
    return "prune" in TRAININGS[wildcards.runs]["settings"] and not wildcards.unpruned


def _fine_tune_settings(wildcards):
    return _settings_without(wildcards) if _is_pruned(wildcards) else _settings_without(wildcards, "prune")


wildcard_constraints:
    runs="results/.*/runs",
    unpruned="(-unpruned)?",
    seed=r"\d+",
    weight_bits=r"\d+",
    activation_bits=r"\d+",


rule train_twin:
    """Train the float network. An interrupted run resumes from its checkpoint."""
    input:
        _training("code"),
        samples=_training("samples"),
    output:
        weights="{runs}/seed{seed}/float/weights.safetensors",
        record="{runs}/seed{seed}/float/record.json",
    log:
        "{runs}/seed{seed}/float/train.log",
    benchmark:
        "{runs}/seed{seed}/float/train.tsv"
    threads: _training("threads")
    resources:
        mem_mb=lambda wildcards, input: 1500 + 3 * int(input.size_mb),
    params:
        "gatewright.training.twin:train_twin",
        settings=lambda wildcards: _settings_without(wildcards, "prune", "fine_tune"),
    script:
        JOB


rule prune:
    """Prune the float network's dense layers, every neuron alike, and retrain it."""
    input:
        _training("code"),
        samples=_training("samples"),
        unpruned=rules.train_twin.output.weights,
    output:
        weights="{runs}/seed{seed}/pruned/weights.safetensors",
        record="{runs}/seed{seed}/pruned/record.json",
    log:
        "{runs}/seed{seed}/pruned/train.log",
    benchmark:
        "{runs}/seed{seed}/pruned/train.tsv"
    threads: _training("threads")
    resources:
        mem_mb=lambda wildcards, input: 1500 + 7 * int(input.size_mb),
    params:
        "gatewright.training.prune:prune_twin",
        settings=lambda wildcards: _settings_without(wildcards, "fine_tune"),
    script:
        JOB


rule fine_tune:
    """Quantise the float network with Brevitas, train on, and export QONNX."""
    input:
        _training("code"),
        samples=_training("samples"),
        weights=lambda wildcards: (rules.prune if _is_pruned(wildcards) else rules.train_twin).output.weights,
    output:
        model="{runs}/seed{seed}/w{weight_bits}a{activation_bits}{unpruned}/model.onnx",
        record="{runs}/seed{seed}/w{weight_bits}a{activation_bits}{unpruned}/record.json",
    log:
        "{runs}/seed{seed}/w{weight_bits}a{activation_bits}{unpruned}/train.log",
    benchmark:
        "{runs}/seed{seed}/w{weight_bits}a{activation_bits}{unpruned}/train.tsv"
    threads: _training("threads")
    resources:
        mem_mb=lambda wildcards, input: 1500 + 7 * int(input.size_mb),
    params:
        "gatewright.training.fine_tune:fine_tune",
        settings=_fine_tune_settings,
        max_loss=lambda wildcards: TRAININGS[wildcards.runs]["max_losses"].get(_widths_of(wildcards)),
    script:
        JOB


rule simulation_inputs:
    """The test samples as the network's float inputs, for simulation."""
    input:
        samples=_training("samples"),
    output:
        inputs="{runs}/test_inputs.npy",
    log:
        "{runs}/test_inputs.log",
    benchmark:
        "{runs}/test_inputs.tsv"
    threads: 1
    resources:
        mem_mb=lambda wildcards, input: 300 + 3 * int(input.size_mb),
    params:
        "gatewright.data.samples:write_test_inputs",
    script:
        JOB
