"""timm's models. Their weights are fetched into a file, which the workflow tracks like any input."""

from pathlib import Path
from typing import Any

import safetensors.torch
import timm

from gatewright.errors import GatewrightError
from gatewright.files import atomic_path


def timm_model(name: str, weights: Path | None = None, **options: Any) -> Any:
    try:
        model = timm.create_model(name, **options)
        if weights:
            model.load_state_dict(safetensors.torch.load_file(weights))
    except (OSError, RuntimeError, ValueError, safetensors.SafetensorError) as error:
        remedy = f"Delete {weights} to fetch it again" if weights else "Check its name"
        if options.get("pretrained"):
            remedy += ", and that Hugging Face can be reached"
        raise GatewrightError(f"Cannot load the model {name!r} ({error}). {remedy}.") from None
    return model.eval()


def fetch_weights(model: str, weights: Path) -> None:
    with atomic_path(weights) as scratch:
        safetensors.torch.save_file(timm_model(model, pretrained=True).state_dict(), scratch)
