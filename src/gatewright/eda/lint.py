"""Verilator's -Wall lint of every module under a folder (by default rtl/), with default parameters."""

from __future__ import annotations

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gatewright.eda.tools import tool
from gatewright.eda.verilate import LANGUAGE_OPTIONS
from gatewright.errors import GatewrightError
from gatewright.paths import RTL


def lint(folder: Path = RTL) -> list[str]:
    """One message for each module that draws a warning. Modules and packages are found by file name."""
    files = sorted(folder.rglob("*.sv"))
    if not files:
        raise GatewrightError(f"There is no .sv file under {folder}.")
    search = [f"-I{path}" for path in sorted({file.parent for file in [*files, *RTL.rglob("*.sv")]})]
    packages = [file for file in files if file.stem.endswith("_pkg")]

    def check(file: Path) -> str:
        # A package's constants count as unused in any one module, so packages are read only where named.
        text = "".join(path.read_text() for path in file.parent.glob("*.sv"))
        needed = [package for package in packages if package.stem in text]
        arguments = ["--lint-only", "-Wall", *LANGUAGE_OPTIONS, *search, "--top-module", file.stem]
        try:
            tool("verilator").run([*arguments, *needed, file], task=f"pass {file.name}")
        except GatewrightError as error:
            return str(error)
        return ""

    tool("verilator")  # a missing tool is one error, not one a module
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return [message for message in pool.map(check, sorted(set(files) - set(packages))) if message]


if __name__ == "__main__":
    try:
        folders = [Path(name) for name in sys.argv[1:]] or [RTL]
        sys.exit("\n\n".join(message for folder in folders for message in lint(folder)) or None)
    except GatewrightError as failure:
        sys.exit(str(failure))
