"""Verilator's -Wall lint of every module under a folder (by default rtl/), with default parameters."""

from __future__ import annotations

import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gatewright.eda.ibex import write_ibex
from gatewright.eda.tools import tool
from gatewright.eda.verilate import LANGUAGE_OPTIONS
from gatewright.errors import GatewrightError
from gatewright.hdl.sources import library, library_files, named_in
from gatewright.paths import RTL


def lint(folder: Path = RTL) -> list[str]:
    """One message for each module that draws a warning. Modules and packages are found by file name."""
    files = sorted(folder.rglob("*.sv"))
    if not files:
        raise GatewrightError(f"There is no .sv file under {folder}.")
    search = [f"-I{path}" for path in dict.fromkeys(file.parent for file in [*files, *RTL.glob("*/*.sv")])]
    packages = [file for file in files if file.stem.endswith("_pkg")]

    def check(file: Path) -> str:
        # A package's constants count as unused in any one module, so packages are read only where needed.
        neighbours = "".join(path.read_text() for path in file.parent.glob("*.sv"))
        used = library_files(named_in(neighbours))
        needed = [Path(scratch, name) for name in used if name.endswith("_pkg.sv")]
        needed += [path for path in packages if path.stem in neighbours and path.name not in used]
        if "gw_riscv_cpu.sv" in used:
            needed += ibex
        arguments = ["--lint-only", "-Wall", *LANGUAGE_OPTIONS, *search, "--top-module", file.stem]
        try:
            tool("verilator").run([*arguments, *needed, file], task=f"pass {file.name}")
        except GatewrightError as error:
            return str(error)
        return ""

    tool("verilator")  # a missing tool is one error, not one a module
    with (
        tempfile.TemporaryDirectory(prefix="gatewright-") as scratch,
        ThreadPoolExecutor(os.cpu_count()) as pool,
    ):
        for name, text in library().items():
            if name.endswith("_pkg"):
                Path(scratch, f"{name}.sv").write_text(text)
        # The dependency's own warnings are not ours to mend.
        ibex = [Path(scratch) / "waiver.vlt", write_ibex(Path(scratch))]
        rules = "".join(f'lint_off {rule} -file "{ibex[1]}"\n' for rule in ("", "-rule UNOPTFLAT"))
        ibex[0].write_text(f"`verilator_config\n{rules}")
        return [message for message in pool.map(check, sorted(set(files) - set(packages))) if message]


if __name__ == "__main__":
    try:
        folders = [Path(name) for name in sys.argv[1:]] or [RTL]
        sys.exit("\n\n".join(message for folder in folders for message in lint(folder)) or None)
    except GatewrightError as failure:
        sys.exit(str(failure))
