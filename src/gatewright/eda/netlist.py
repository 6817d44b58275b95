"""A design's synthesised netlist, as a design that the test bench can run."""

from __future__ import annotations

import tempfile
from pathlib import Path

from gatewright.design import Design
from gatewright.eda.elaborate import run_yosys
from gatewright.eda.synthesise import stitched_netlist
from gatewright.errors import GatewrightError
from gatewright.files import write_text
from gatewright.targets.devices import Device
from gatewright.targets.family import load_family


def netlist_design(design: Design, device: Device, folder: Path, *, jobs: int = 2) -> Design:
    """The netlist in `folder`, less probes. Memories stay behavioural: Yosys models no block RAM."""
    family = load_family(device.family)
    if not family.xilinx_cells:
        raise GatewrightError(f"Netlists can be simulated for the xc7 family only, not for {device.name}.")
    folder = Path(folder)
    if folder.resolve() == design.folder.resolve():
        raise GatewrightError(f"The netlist would replace the design in {folder}. Name another folder.")
    with tempfile.TemporaryDirectory(prefix="gatewright-") as scratch:
        netlist = stitched_netlist(design, device, jobs=jobs, map_memories=False)
        (Path(scratch) / "netlist.il").write_text(netlist)
        # Single-bit nets spare Verilator false loops through vectors.
        commands = [
            family.recipe.library,
            "read_rtlil netlist.il",
            "splitnets",
            "rename -hide w:* c:*",
            "opt_clean -purge",
            "write_verilog -noattr netlist.v",
        ]
        run_yosys(commands, f"write the netlist of {design.top}", Path(scratch))
        write_text(folder / "netlist.v", (Path(scratch) / "netlist.v").read_text())
    result = design.model_copy(update={"folder": folder, "files": ["netlist.v"], "probes": [], "parts": {}})
    result.save()
    return result
