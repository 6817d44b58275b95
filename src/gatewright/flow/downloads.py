"""Everything but the data sets that a run would download, for machines without a network."""

from collections.abc import Mapping
from typing import Any

from gatewright.eda import tools
from gatewright.errors import GatewrightError


def pretrained_models(mobilenet: Mapping[str, Any]) -> list[str]:
    """The names in timm of the models that these settings of the experiment `mobilenet` load."""
    names = [mobilenet["network"]["pretrained"]]
    if mobilenet["second"]["pretrained"]:
        names.append(mobilenet["second"]["name"])
    return [name for name in names if name]


def download(models: list[str]) -> None:
    """Install every tool, and put `models` into Hugging Face's cache."""
    import timm

    print(*tools.install_all(), sep="\n")
    for name in models:
        try:
            timm.create_model(name, pretrained=True)
        except (OSError, RuntimeError, ValueError) as error:
            raise GatewrightError(
                f"Cannot download the model {name} ({error}). Check that Hugging Face can be reached, "
                "then give the same command again."
            ) from None
