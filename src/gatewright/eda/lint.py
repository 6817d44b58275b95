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
from gatewright.paths import RTL


def lint(folder: Path = RTL) -> list[str]:
    """One message for each module that draws a warning. Modules and packages are found by file name."""
    files = sorted(folder.rglob("*.sv"))
    if not files:
        raise GatewrightError(f"There is no .sv file under {folder}.")
    known = {file.name: file for file in [*sorted(RTL.rglob("*.sv")), *files]}.values()
    search = [f"-I{path}" for path in dict.fromkeys(file.parent for file in [*files, *known])]
    packages = [file for file in known if file.stem.endswith("_pkg")]

    def check(file: Path) -> str:
        # A package's constants count as unused in any one module, so packages are read only where named.
        text = "".join(path.read_text() for path in file.parent.glob("*.sv"))
        needed = [package for package in packages if package.stem in text]
        needed += ibex if "gw_riscv_" in text else []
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
