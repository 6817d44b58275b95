"""Weights and unfinished runs on disk, as safetensors files with a format number. No pickles."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from gatewright.errors import GatewrightError
from gatewright.files import atomic_path

FORMAT = 1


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


class Checkpoint:
    """The state of a run after its last whole epoch. `identity` tells the run from any other."""

    def __init__(self, path: Path, identity: str) -> None:
        self.path, self.identity = path, identity

    def save(self, network: nn.Module, optimiser: torch.optim.Optimizer, history: list[Any]) -> None:
        tensors = {f"network/{name}": tensor for name, tensor in network.state_dict().items()}
        for index, state in optimiser.state_dict()["state"].items():
            tensors |= {f"{index}/{name}": tensor for name, tensor in state.items()}
        save_tensors(self.path, tensors, identity=self.identity, history=history)

    def restore(self, network: nn.Module, optimiser: torch.optim.Optimizer) -> list[Any]:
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
