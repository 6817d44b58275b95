from dataclasses import replace

import numpy as np
import onnx
import pytest
import torch
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.core.onnx_exec import execute_onnx
from qonnx.util.cleanup import cleanup_model
from torch import nn

from gatewright import config
from gatewright.data.samples import SPLITS, Samples, hold_out
from gatewright.errors import GatewrightError
from gatewright.training.batches import augment, score
from gatewright.training.checkpoint import Checkpoint, load_tensors
from gatewright.training.fine_tune import fine_tune
from gatewright.training.quantise import export, quantise
from gatewright.training.record import Record
from gatewright.training.scores import measure
from gatewright.training.settings import Augment, Training
from gatewright.training.topologies import build_network
from gatewright.training.twin import train_twin
from gatewright.training.whitening import whitened


def stripes(count=240):
    """Noisy images that are plain, or striped one way or the other."""
    random = np.random.default_rng(0)
    labels = np.arange(count) % 3
    bars = np.tile([0, 90], (8, 4))
    inputs = random.integers(40, 120, (count, 3, 8, 8)) + np.stack([0 * bars, bars, bars.T])[labels, None]
    split = np.array(SPLITS)[np.digitize(np.arange(count), [0.7 * count, 0.8 * count])]
    sources = np.arange(count).astype(str)
    return Samples(
        "stripes", ("a", "b", "c"), inputs.astype(np.uint8), labels, split, sources, np.full(count, "")
    )


def settings(**changes):
    small = {"network": {"channels": [6], "dense": [12], "dropout": 0.2}, "epochs": 4, "batch_size": 16}
    return config.merge(small, {"fine_tune": {"epochs": 2}}, changes)


def stored(samples, folder):
    samples.save(folder / "samples.npz")
    return folder / "samples.npz"


def train(samples, chosen, seed, folder):
    train_twin(stored(samples, folder), chosen, seed, folder / "weights.safetensors", folder / "record.json")


def tune(samples, chosen, seed, weights, bits, folder, **options):
    files = folder / "model.onnx", folder / "record.json"
    fine_tune(stored(samples, folder), chosen, seed, weights, *bits, *files, **options)


def built(shape, classes, network):
    return build_network(shape, classes, Training.checked({"network": network}).network)


def run_qonnx(path, inputs):
    model = cleanup_model(ModelWrapper(str(path)), override_inpsize=len(inputs))
    return execute_onnx(model, {model.graph.input[0].name: inputs})[model.graph.output[0].name]


def test_both_stages_learn_and_the_export_gives_the_recorded_scores(tmp_path):
    samples, chosen = stripes(), settings(whiten=True)
    train(samples, chosen, 0, tmp_path / "float")
    tune(samples, chosen, 0, tmp_path / "float/weights.safetensors", [3, 4], tmp_path / "tuned")
    test = samples.part("test")
    twin, tuned = (Record.load(tmp_path / stage / "record.json") for stage in ("float", "tuned"))
    for scores in (twin.scores | tuned.scores).values():
        assert measure(np.array(scores), test.labels)["accuracy"] > 0.9
    exported = run_qonnx(tmp_path / "tuned/model.onnx", test.network_inputs())
    assert np.median(np.abs(exported - tuned.scores["quantised"])) < 1e-5
    model = ModelWrapper(str(tmp_path / "tuned/model.onnx"))
    first, *others = model.get_nodes_by_op_type("Quant")
    assert [model.get_initializer(name) for name in first.input[1:]] == [np.float32(1 / 255), 0, 8]
    assert onnx.helper.get_node_attr_value(first, "signed") == 0
    assert sorted(model.get_initializer(node.input[3]) for node in others) == [3, 3, 3, 4, 4]


@pytest.mark.parametrize("stage", ["twin", "fine_tune"])
def test_an_interrupted_run_resumes_to_the_same_result(tmp_path, monkeypatch, stage):
    samples = stripes(90)
    chosen = settings(whiten=True, balance="sampling", augment={"flip_horizontal": True, "shift": 0.2})
    train(samples, chosen, 1, tmp_path)

    def finish(folder):
        if stage == "twin":
            train(samples, chosen, 1, folder)
        else:
            tune(samples, chosen, 1, tmp_path / "weights.safetensors", [4, 4], folder)
        return Record.load(folder / "record.json")

    whole, save, saved = finish(tmp_path / "whole"), Checkpoint.save, []

    def save_and_stop_once(self, network, optimiser, history):
        save(self, network, optimiser, history)
        saved.append(len(history))
        if len(saved) == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoint, "save", save_and_stop_once)
    with pytest.raises(KeyboardInterrupt):
        finish(tmp_path / "broken")
    resumed = finish(tmp_path / "broken")
    assert saved == list(range(1, len(whole.history) + 1))
    assert (resumed.history, resumed.scores) == (whole.history, whole.scores)
    assert not (tmp_path / "broken/checkpoint.safetensors").exists()


def test_another_runs_checkpoint_is_ignored_and_a_damaged_one_is_named(tmp_path):
    network = nn.Linear(2, 2)
    optimiser = torch.optim.AdamW(network.parameters())
    Checkpoint(tmp_path / "state", "one").save(network, optimiser, [{}])
    assert Checkpoint(tmp_path / "state", "one").restore(network, optimiser) == [{}]
    assert Checkpoint(tmp_path / "state", "other").restore(network, optimiser) == []
    (tmp_path / "state").write_bytes(b"junk")
    with pytest.raises(GatewrightError, match="state is damaged"):
        load_tensors(tmp_path / "state")


def test_weights_depend_on_the_seed_and_not_on_held_out_samples(tmp_path):
    samples = stripes(60)
    held_out = (samples.split != "train")[:, None, None, None]
    changed = replace(samples, inputs=np.where(held_out, 255 - samples.inputs, samples.inputs))
    weights = []
    for number, (data, seed) in enumerate([(samples, 0), (changed, 0), (samples, 1)]):
        train(data, settings(epochs=2, whiten=True), seed, tmp_path / str(number))
        weights.append((tmp_path / str(number) / "weights.safetensors").read_bytes())
    assert weights[0] == weights[1] != weights[2]


@pytest.mark.parametrize(("balance", "found"), [("none", False), ("weights", True), ("sampling", True)])
def test_balancing_finds_a_rare_class(tmp_path, balance, found):
    # The rare class always shows a 1, but so do four times as many samples of the common one.
    labels = (np.arange(500) % 25 == 0).astype(np.int64)
    inputs = (np.arange(500) % 5 == 0).astype(np.float32)[:, None]
    split = np.where(np.arange(500) < 475, "train", "test")
    samples = Samples("rare", ("common", "rare"), inputs, labels, split, split, np.full(500, ""))
    chosen = settings(balance=balance, learning_rate=0.2) | {"network": {"topology": "mlp", "dense": []}}
    train(samples, chosen, 0, tmp_path)
    assert np.argmax(Record.load(tmp_path / "record.json").scores["float32"][0]) == found


class Residual(nn.Module):
    def __init__(self, input_shape, classes):
        super().__init__()
        self.stem = nn.Conv2d(input_shape[0], 4, 3, stride=2)
        self.branch = nn.Sequential(nn.Conv2d(4, 4, 3, padding=1, groups=4), nn.ReLU6(), nn.Conv2d(4, 4, 1))
        self.head = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(8, classes))

    def forward(self, x):
        x = torch.relu(self.stem(x))
        return self.head(torch.cat([x + self.branch(x), x], dim=1))


@pytest.mark.parametrize(
    ("shape", "network"),
    [
        ((3, 9, 9), {"topology": f"{__name__}:Residual"}),
        ((2, 20), {"topology": "convnet", "channels": [4, 4], "padding": "valid", "global_pool": True}),
        ((7,), {"topology": "mlp", "batch_norm": False}),
    ],
)
def test_every_product_has_quantised_operands(tmp_path, shape, network):
    torch.manual_seed(0)
    twin, inputs = built(shape, 3, network), torch.randn(16, *shape)
    export(quantise(twin, inputs, 8, 8, pixels=False), shape, tmp_path / "model.onnx")
    expected = score(twin, inputs.numpy())
    assert np.abs(run_qonnx(tmp_path / "model.onnx", inputs.numpy()) - expected).max() < 0.1 * expected.std()
    model = ModelWrapper(str(tmp_path / "model.onnx"))
    for node in model.graph.node:
        for name in node.input[:2] if node.op_type in ("Conv", "Gemm", "MatMul", "Add") else ():
            while (source := model.find_producer(name)).op_type in ("MaxPool", "Flatten", "Transpose"):
                name = source.input[0]
            assert source.op_type == "Quant"


def test_whitening_folds_into_the_weights():
    network, inputs = built((3, 8, 8), 3, {}), stripes(30).network_inputs()
    names = set(network.state_dict())
    with whitened(network, torch.from_numpy(inputs)):
        during = score(network, inputs)
    assert set(network.state_dict()) == names
    np.testing.assert_allclose(score(network, inputs), during, atol=1e-5)


def test_augmentation_flips_some_images_and_keeps_pixels_in_range():
    torch.manual_seed(0)
    images = torch.rand(32, 3, 6, 8)
    flipped = augment(images.clone(), Augment(flip_horizontal=True))
    kept, mirrored = ((flipped == other).flatten(1).all(dim=1) for other in (images, images.flip(3)))
    assert (kept ^ mirrored).all() and kept.any() and mirrored.any()
    changed = augment(images.clone(), Augment(brightness=0.5, contrast=0.5, colour=0.5))
    assert changed.min() >= 0 and changed.max() <= 1 and not torch.equal(changed, images)


@pytest.mark.parametrize(
    ("shape", "network", "message"),
    [
        ((5,), {"topology": "convnet"}, "Use the topology mlp"),
        ((3, 4, 4), {"topology": "convnet"}, "shrunk to nothing after convolution 3"),
        ((3, 9, 9), {"topology": f"{__name__}:Residual", "depth": 2}, "unexpected keyword argument 'depth'"),
        ((3, 2, 2), {"topology": f"{__name__}:Residual"}, r"cannot take samples of shape \[3, 2, 2\]"),
        ((3,), {"topology": "torch.nn:Identity"}, "must give 2 scores"),
        ((3,), {"topology": "absent:network"}, "Cannot load"),
    ],
)
def test_an_unsuitable_topology_is_refused(shape, network, message):
    with pytest.raises(GatewrightError, match=message):
        built(shape, 2, network)


def test_a_misspelt_option_is_named():
    with pytest.raises(GatewrightError, match=r"Did you mean `network\.channels`"):
        Training.checked({"network": {"chanels": [4]}})


def test_hold_out_keeps_sources_whole_and_rare_classes_on_both_sides():
    sources = np.repeat(np.arange(40), 4).astype(str)
    labels = np.isin(np.arange(160), [0, 50]).astype(np.int64)
    for seed in range(10):
        held = hold_out(sources, labels, 0.2, seed)
        assert not set(sources[held]) & set(sources[~held])
        assert labels[held].sum() == labels[~held].sum() == 1
        assert 0.15 < held.mean() < 0.25


def test_samples_survive_a_file_and_refuse_a_leak(tmp_path):
    samples = stripes(30)
    samples.save(tmp_path / "samples.npz")
    np.testing.assert_equal(vars(Samples.load(tmp_path / "samples.npz")), vars(samples))
    with pytest.raises(GatewrightError, match="photo has samples in more than one split"):
        replace(samples, source=np.full(30, "photo"))
