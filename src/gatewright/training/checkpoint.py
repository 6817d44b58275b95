"""Weights and unfinished runs on disk, as safetensors files with a format number. No pickles."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from gatewright.errors import GatewrightError
from gatewright.files import atomic_path

FORMAT = 1
History = list[dict[str, float]]
"""A row of figures for each epoch."""


def save_tensors(path: Path, tensors: Mapping[str, Tensor], **notes: Any) -> None:
    # Copies, because safetensors refuses tensors that share memory or are not row-major.
    copies = {
        name: t.detach().cpu().clone(memory_format=torch.contiguous_format) for name, t in tensors.items()
    }
    with atomic_path(path) as scratch:
        save_file(copies, scratch, {"gatewright": json.dumps({"format": FORMAT, **notes})})


def load_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    try:
        with safe_open(path, "pt") as file:
            notes = json.loads((file.metadata() or {}).get("gatewright", "{}"))
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except SafetensorError as error:
        raise GatewrightError(f"{path} is damaged ({error}). Delete it to train afresh.") from None
    if notes.get("format") != FORMAT:
        raise GatewrightError(f"{path} is not a checkpoint of format {FORMAT}. Delete it to train afresh.")
    return tensors, notes


def run_identity(settings: Any, network: nn.Module, *data: NDArray[Any]) -> str:
    """Tells a run from any other by its settings (as JSON), its starting network and its data."""
    identity = hashlib.sha256(json.dumps(settings, sort_keys=True, default=str).encode())
    for array in (*data, *(tensor.cpu().numpy() for tensor in network.state_dict().values())):
        identity.update(np.ascontiguousarray(array).data)
    return identity.hexdigest()


class Checkpoint:
    """The state of a run after its last whole epoch, with that of PyTorch's generator and of `random`."""

    def __init__(self, path: Path, identity: str, random: np.random.Generator | None = None) -> None:
        self.path, self.identity, self.random = path, identity, random

    def save(self, network: nn.Module, optimiser: torch.optim.Optimizer, history: History) -> None:
        tensors = {f"network/{name}": tensor for name, tensor in network.state_dict().items()}
        tensors["random/torch"] = torch.get_rng_state()
        for index, state in optimiser.state_dict()["state"].items():
            tensors |= {f"{index}/{name}": tensor for name, tensor in state.items()}
        random = self.random.bit_generator.state if self.random else None
        save_tensors(self.path, tensors, identity=self.identity, history=history, random=random)

    def restore(self, network: nn.Module, optimiser: torch.optim.Optimizer) -> History:
        """The history so far, which is empty if this run has not been started before."""
        if not self.path.exists():
            return []
        tensors, notes = load_tensors(self.path)
        if notes["identity"] != self.identity:
            return []
        owners: dict[str, dict[str, Tensor]] = {}
        for key, tensor in tensors.items():
            owner, _, name = key.partition("/")
            owners.setdefault(owner, {})[name] = tensor
        if "random" in owners:
            torch.set_rng_state(owners.pop("random")["torch"])
        if self.random:
            self.random.bit_generator.state = notes["random"]
        # Brevitas answers load_state_dict with new scale parameters, which the optimiser would not know.
        stored = owners.pop("network")
        for name, tensor in network.state_dict().items():
            tensor.copy_(stored[name])
        # The fused optimiser walks memory in order, so its moments must be laid out like their parameters.
        parameters = [parameter for group in optimiser.param_groups for parameter in group["params"]]
        states = {
            int(index): {
                name: torch.empty_like(parameters[int(index)]).copy_(tensor) if name != "step" else tensor
                for name, tensor in state.items()
            }
            for index, state in owners.items()
        }
        optimiser.load_state_dict(optimiser.state_dict() | {"state": states})
        return list(notes["history"])
