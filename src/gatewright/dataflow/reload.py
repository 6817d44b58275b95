"""New weights for hardware that was built reloadable, checked on that same RTL."""

from __future__ import annotations

import shutil
import tempfile
from pathlib import Path

from gatewright.dataflow.steps import RELOADING, write_network, write_rtl, write_simulation
from gatewright.errors import GatewrightError
from gatewright.files import atomic_path
from gatewright.frontend.network import Network
from gatewright.frontend.storage import load_network
from gatewright.records import read_record
from gatewright.settings import Settings


def reload(model: Path, inputs: Path | None, rtl: Path, out: Path, jobs: int) -> None:
    """Writes `out`/host/ and `out`/outputs.npy."""
    kept = rtl / RELOADING
    if not kept.is_dir():
        raise GatewrightError(f"{rtl} is not the rtl/ folder of a build made with --reloadable.")
    if out.exists():
        raise GatewrightError(f"{out} exists already. Name a new folder with --out.")
    settings = Settings(**read_record(kept / "settings.json")["settings"])
    for stage in filter(None, (settings.before, settings.after)):
        stage.files = [rtl / file.name for file in stage.files]
    old = load_network(kept / "network.onnx")
    with tempfile.TemporaryDirectory(prefix="gatewright-") as scratch, atomic_path(out) as result:
        folder = Path(scratch)
        write_network(folder, model, inputs, settings, like=old)
        if changed := _first_change(old, load_network(folder / "network" / "network.onnx")):
            raise GatewrightError(
                f"{model} needs other hardware: {changed}. Build it with `gatewright build`."
            )
        shutil.copyfile(kept / "folding.json", folder / "folding.json")
        if write_rtl(folder, settings).signature != read_record(rtl / "host" / "ports.json")["signature"]:
            raise GatewrightError(
                f"{model} needs other RTL than that in {rtl}: a padding or scale differs, or another version "
                "of Gatewright built it. Build it with `gatewright build`."
            )
        write_simulation(folder, inputs, settings, jobs, hardware=rtl)
        shutil.copytree(folder / "rtl" / "host", result / "host")
        shutil.copyfile(folder / "outputs.npy", result / "outputs.npy")


def _first_change(old: Network, new: Network) -> str | None:
    def outline(network: Network) -> dict[str, str]:
        return {name: f"{t.size} elements of {t.bits} bits" for name, t in network.tensors.items()}

    before, after = outline(old), outline(new)
    for name in {**after, **before}:
        if before.get(name) != after.get(name):
            found, held = (side.get(name, "nothing") for side in (after, before))
            return f"its {name} has {found}, and the hardware's {held}"
    return None
