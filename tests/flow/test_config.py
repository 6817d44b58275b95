import pytest

from gatewright import config
from gatewright.errors import GatewrightError
from gatewright.settings import Settings

pytestmark = pytest.mark.fast

DEMO = """
rate: 0.1
seeds: [0]
network: {bits: 4, bias: true}
quick: {epochs: 1}
paper: {epochs: 20, network: {bits: 8}}
"""


@pytest.fixture(autouse=True)
def demo(tmp_path, monkeypatch):
    (tmp_path / "config" / "experiments").mkdir(parents=True)
    (tmp_path / "config" / "experiments" / "demo.yaml").write_text(DEMO)
    monkeypatch.setattr(config, "ROOT", tmp_path)


def test_overrides_lie_over_the_scale_and_the_scale_over_the_rest():
    settings = config.experiment_settings("demo", "paper", {"epochs": 3, "quick": {"rate": 9}})
    assert settings == {"rate": 0.1, "seeds": [0], "network": {"bits": 8, "bias": True}, "epochs": 3}


def test_text_from_the_command_line_takes_the_type_of_its_setting():
    overrides = {"rate": "1e-3", "seeds": ["1", "2"], "network": {"bits": "2", "bias": "False"}}
    settings = config.experiment_settings("demo", "quick", overrides)
    assert settings == {"rate": 0.001, "seeds": [1, 2], "network": {"bits": 2, "bias": False}, "epochs": 1}


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"network": {"bit": 2}}, "Unknown setting `demo.network.bit`. Did you mean `demo.network.bits`?"),
        ({"epochs": "many"}, "Setting `demo.epochs` is wrong: Input should be a valid integer.*not 'many'"),
        ({"seeds": [0, 0.5]}, "Setting `demo.seeds.1` is wrong"),
        (5, "Setting `demo` must be a mapping"),
    ],
)
def test_a_mistake_is_named_by_its_key(overrides, message):
    with pytest.raises(GatewrightError, match=message):
        config.experiment_settings("demo", "quick", overrides)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: [1", "not valid YAML"),
        ("", "`key: value` lines"),
        ("a: 1\nb: 2\na: 3", "line 3: `a` is set twice"),
    ],
)
def test_a_broken_file_is_named(tmp_path, text, message):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(GatewrightError, match=f"mine.yaml.*{message}"):
        config.read_yaml(tmp_path / "mine.yaml")


def test_hardware_takes_every_setting_of_a_build(tmp_path):
    (tmp_path / "config/experiments/demo.yaml").write_text("hardware: {device: xc7z020}")
    settings = config.experiment_settings("demo", "quick", {"hardware": {"batch": "2"}}, hardware=Settings)
    assert settings == {"hardware": {"device": "xc7z020", "batch": 2}}
    with pytest.raises(GatewrightError, match=r"demo\.hardware\.bacth"):
        config.experiment_settings("demo", "quick", {"hardware": {"bacth": 2}}, hardware=Settings)


def test_a_choice_may_be_in_any_case_and_a_name_keeps_its_own():
    settings = Settings.checked({"optimise": "Latency", "name": "Auto"})
    assert (settings.optimise, settings.name) == ("latency", "Auto")
