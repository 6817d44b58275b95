# Users' experiments: each YAML file in experiments/, or in the setting `experiments`, is a target of its name.

from gatewright.data.catalogue import stamp
from gatewright.data.reading import Reading
from gatewright.flow.own import experiment_name
from gatewright.flow.own.experiment import find_experiments, load_experiment

# Experiment to its settings, and to the user's Python files.
OWN, _OWN_CODE = {}, {}
_PRETRAINED_RUN = f"{RESULTS}/{{own}}/pretrained/w{{weight_bits}}a{{activation_bits}}"
_OWN_FILES = find_experiments(config["experiments"])


wildcard_constraints:
    own="|".join(map(experiment_name, _OWN_FILES)) or "(?!)",


def _own_code(wildcards):
    return _OWN_CODE[wildcards.own]


def _own_model_file(wildcards):
    pretrained = OWN[wildcards.own].pretrained
    file = pretrained.weights or pretrained.model
    is_trained_here = any(file.startswith(f"{runs}/") for runs in TRAININGS)
    # No rule matches a whole path, so none takes the user's file for its own output.
    return os.path.abspath(file) if file.startswith(("data/", "results/")) and not is_trained_here else file


def _own_max_loss(wildcards):
    """The widths of a sweep may lose everything."""
    own = OWN[wildcards.own]
    return _max_losses(own.model_dump()["bits"], own.max_loss).get(_widths_of(wildcards), 100)


rule own_samples:
    """Read, check and split a user's data set."""
    output:
        samples=f"{RESULTS}/{{own}}/samples.npz",
    log:
        f"{RESULTS}/{{own}}/logs/samples.log",
    benchmark:
        f"{RESULTS}/{{own}}/benchmarks/samples.tsv"
    # Bad data is then reported before another experiment's long job starts.
    priority: 100
    threads: CORES
    resources:
        mem_mb=2000,
    params:
        "gatewright.data.own:write_samples",
        reading=lambda wildcards: OWN[wildcards.own].given(*Reading.model_fields),
        fixed_order=lambda wildcards: OWN[wildcards.own].pretrained is not None,
        stamp=lambda wildcards: stamp(Path(OWN[wildcards.own].data)),
    script:
        JOB


rule own_rehearse:
    """Check that a user's topology can become hardware, before it is trained."""
    input:
        _own_code,
        samples=rules.own_samples.output.samples,
    output:
        touch(f"{RESULTS}/{{own}}/runs/rehearsed"),
    log:
        f"{RESULTS}/{{own}}/logs/rehearse.log",
    benchmark:
        f"{RESULTS}/{{own}}/benchmarks/rehearse.tsv"
    priority: 90
    threads: 1
    resources:
        mem_mb=lambda wildcards, input: 1500 + 5 * int(input.size_mb),
    params:
        "gatewright.flow.own.rehearsal:rehearse",
        network=lambda wildcards: OWN[wildcards.own].training.network.model_dump(),
    script:
        JOB


rule own_quantise:
    """Quantise a user's float model on the training samples, and score both on the test samples."""
    input:
        _own_code,
        _own_model_file,
        samples=rules.own_samples.output.samples,
    output:
        [f"{_PRETRAINED_RUN}/{name}" for name in ("test_inputs.npy", "float32.json", "quantised.json")],
        model=f"{_PRETRAINED_RUN}/model.onnx",
    log:
        f"{RESULTS}/{{own}}/logs/quantise_w{{weight_bits}}a{{activation_bits}}.log",
    benchmark:
        f"{RESULTS}/{{own}}/benchmarks/quantise_w{{weight_bits}}a{{activation_bits}}.tsv"
    priority: 90
    threads: 1
    resources:
        mem_mb=lambda wildcards, input: 1500 + 5 * int(input.size_mb),
    params:
        "gatewright.flow.own.pretrained:write_quantised",
        pretrained=lambda wildcards: OWN[wildcards.own].given("pretrained")["pretrained"],
        max_loss=_own_max_loss,
    script:
        JOB


def _add_pretrained(folder, samples, hardware, bits, sweep, synthesise):
    """As add_classifier, for a model that is not trained here."""
    runs = list(dict.fromkeys(f"{folder}/pretrained/{_widths(each)}" for each in (bits, *sweep)))
    for run in runs:
        files = dict(model=f"{run}/model.onnx", inputs=f"{run}/test_inputs.npy")
        add_build(f"{run}/build", **files, settings=hardware, synthesise=synthesise)
    names = dict(twins="float32.json", quantised="quantised.json")
    names |= dict(outputs="build/outputs.npy", builds="build/metrics.json")
    return {"samples": samples} | {key: [f"{run}/{name}" for run in runs] for key, name in names.items()}


def _add_for_device(build, device):
    """Build the model of the folder `build` for another device; return the new build's metrics."""
    given, folder = BUILDS[build], f"{os.path.dirname(build)}/{device}/build"
    settings = given["settings"] | {"device": device}
    add_build(folder, given["model"], *given["inputs"], settings, given["synthesise"])
    return f"{folder}/metrics.json"


def _add_own(path):
    name = experiment_name(path)
    if name in {
        *CONFIG_KEYS,
        "all",
        "tables",
        "neuromorphic",
        "logs",
        *(each.name for each in workflow.rules),
    }:
        raise GatewrightError(f"{path}: the name `{name}` is taken. Rename the file.")
    CONFIG_KEYS.add(name)
    own, code = load_experiment(path, SCALE, config.get(name, {}))
    OWN[name], _OWN_CODE[name] = own, code
    shared = own.model_dump(include={"bits", "sweep", "synthesise"}) | {"hardware": own.hardware.changed()}
    SETTINGS[name] = shared | {"seeds": own.seeds} | own.given()
    folder = f"{RESULTS}/{name}"
    samples = f"{folder}/samples.npz"
    if own.pretrained:
        measurements = _add_pretrained(folder, samples, **shared)
        figures = [figure for figure in CLASSIFIER_FIGURES if figure != "training.png"]
    else:
        if own.function:
            code = [*code, f"{folder}/runs/rehearsed"]
        training = own.given().get("training", {})
        measurements = add_classifier(
            folder, samples, training, seeds=own.seeds, code=code, max_loss=own.max_loss, **shared
        )
        figures = CLASSIFIER_FIGURES
    first = os.path.dirname(measurements["builds"][0])
    measurements["other_builds"] = [_add_for_device(first, device) for device in own.devices]
    tables = [*CLASSIFIER_TABLES, "devices"] if own.devices else CLASSIFIER_TABLES
    params = {"history": not own.pretrained, "devices": [own.hardware.part.name, *own.devices]}
    add_tables(name, "gatewright.flow.own.tables:write_own_tables", measurements, tables, figures, params)


for _path in _OWN_FILES:
    _add_own(_path)
