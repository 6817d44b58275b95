import re
from pathlib import Path

import pytest

from gatewright.errors import GatewrightError
from gatewright.flow.own import experiment_name
from gatewright.flow.own.experiment import Experiment, find_experiments, load_experiment
from gatewright.paths import ROOT
from gatewright.training import settings


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("experiments").mkdir()
    for name in ("data.npz", "net.py", "net.pt"):
        Path("experiments", name).touch()

    def load(text, scale="quick", overrides=None):
        Path("experiments/my leaves.yaml").write_text(text)
        return load_experiment(Path("experiments/my leaves.yaml"), scale, overrides or {})

    return load


def test_paths_start_from_the_file_and_overrides_win(load, tmp_path):
    text = "data: data.npz\nimage_size: 16\npaper: {bits: 4, training: {network: {topology: 'net:make'}}}"
    experiment, code = load(text, "paper", {"bits": "2"})
    assert (experiment.data, experiment.image_size) == ("experiments/data.npz", (16, 16))
    assert (experiment.bits, code) == (2, ["experiments/net.py"])
    (path,) = find_experiments([str(tmp_path / "experiments/my leaves.yaml")])
    assert experiment_name(path) == "my_leaves"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("bits: 4", "Setting `data` is missing. Name a folder"),
        ("dat: data.npz", "Did you mean `data`?"),
        ("data: photos", "experiments/photos, which is missing"),
        ("data: data.npz\nformat: 2", "reads settings of format 1"),
        ("data: data.npz\ndevice: xc7z020", "Move the setting `device` under `hardware`"),
        ("data: data.npz\nhardware: {device: xc7}", "Unknown device 'xc7'"),
        ("data: data.npz\nhardware: {top_k: 2}", "Set `hardware.top_k` to 1"),
        ("data: data.npz\nhardware: {max_loss: 9}", "`max_loss` goes beside `data`"),
        ("data: data.npz\ntraining: {prune: }", "Write {} to prune with the defaults"),
        ("data: data.npz\nclasses: [yes, no]", "with quotes around names"),
        ("data: data.npz\nclasses: [1, '1']", "name each only once"),
        ("data: data.npz\nimage_size: [3]", "Give the side of a square"),
        ("data: data.npz\nbits: {weights: 4}", "`bits.activations` is missing"),
        ("data: data.npz\ntraining: {teacher: {epochs: 2}}", "`teacher` needs a `network`"),
        ("data: data.npz\nimage_size: yes", "Setting `image_size` is wrong"),
        ("data: data.npz\ntraining: {network: mlp}", "should be a mapping of settings, not 'mlp'"),
        ("data: data.npz\nbits: 40", "Setting `bits` is wrong"),
        ("data: data.npz\ntopology: mlp", "Move the setting `topology` under `training.network`"),
        ("data: data.npz\ntraining: {network: {chanels: [4]}}", "Did you mean `training.network.channels`?"),
        (
            "data: data.npz\ntraining: {network: {topology: 'nett:make'}}",
            "Cannot find the module of `nett:make`",
        ),
        ("data: data.npz\npretrained: {model: 'net:make'}", "`pretrained.weights` is missing"),
        (
            "data: data.npz\nseeds: [1]\npretrained: {model: 'net:make', weights: net.pt}",
            "`seeds` has no effect",
        ),
    ],
)
def test_a_mistake_is_named_with_its_file(load, text, message):
    with pytest.raises(GatewrightError, match=f"my leaves.yaml: .*{re.escape(message)}"):
        load(text)


def test_the_released_name_of_a_topology_still_opens(load):
    experiment, code = load(
        "data: data.npz\ntraining: {network: {topology: 'gatewright.grid.networks:lenet5'}}"
    )
    assert (experiment.training.network, code) == (settings.Lenet(), [])


@pytest.mark.parametrize(
    ("section", "page"),
    [
        (Experiment, "reference/configuration.md"),
        *((each, "guide/training.md") for each in (settings.Training, settings.Prune, settings.FineTune)),
        *((each, "guide/training.md") for each in (settings.Augment, settings.Convnet, settings.Mlp)),
    ],
)
def test_the_manual_has_every_setting_with_its_default(section, page):
    rows = [line for line in (ROOT / "docs" / page).read_text().splitlines() if line.startswith("|")]
    for name, field in section.model_fields.items():
        named = [row for row in rows if re.search(rf"[`.]{name}[`.]", row.split("|")[1])]
        assert named, name
        if type(field.default) in (int, float):
            assert any(re.search(rf"[ `]{field.default:g}[ `,]", row) for row in named), name
