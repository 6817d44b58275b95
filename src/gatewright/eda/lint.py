"""Check the RTL under a folder (by default rtl/): Verilator's -Wall, and the naming style."""

from __future__ import annotations

import os
import re
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gatewright.eda.ibex import write_ibex
from gatewright.eda.tools import tool
from gatewright.eda.verilate import LANGUAGE_OPTIONS
from gatewright.errors import GatewrightError
from gatewright.hdl.module import SPDX
from gatewright.hdl.sources import library, library_files, named_in
from gatewright.paths import RTL

_NOT_NAMES = re.compile(r'//.*|/\*[\s\S]*?\*/|"[^"\n]*"|\[[^\[\]]*\]')
_ROUTINE = re.compile(r"\b(function|task)\b[\s\S]*?\bend\1\b")
_CONSTANTS = re.compile(
    r"\b(?:parameter|localparam)\b(?! type)((?:(?!\b(?:input|output|parameter|localparam)\b)[^;])*)"
)
_UPPER_SNAKE = r"[A-Z][A-Z0-9_]*"
_PORT = r"\w+_(i|o|io)|(\w+_)?(clk|rst_n)|irq|[ms]\d*_axi[ls]?_\w+|\w+_t(data|valid|ready|last)"


def style_faults(folder: Path = RTL) -> list[str]:
    """One message for each name that breaks the style, and for each file without its licence line."""
    faults = []
    for file in sorted(folder.rglob("*.sv")):
        text = file.read_text(encoding="utf-8")
        if not text.startswith(f"// {SPDX}\n"):
            faults.append(f"{file}: the first line must be // {SPDX}")
        code = _NOT_NAMES.sub(" ", text)
        constants = re.findall(r"(\w+)\s*=(?!=)", " ".join(_CONSTANTS.findall(code)))
        members = re.findall(r"(?:^|,)\s*(\w+)", ",".join(re.findall(r"\benum\b[^{]*{([^}]*)}", code)))
        types = re.findall(r"\btypedef\b(?:[^;{]*{[^}]*})?[^;]*?(\w+)\s*;", code)
        ports = re.findall(r"\b(?:input|output|inout)\b[^,;=)]*?(\w+)\s*[,=)]", _ROUTINE.sub("", code))
        rules = [
            (constants + members, _UPPER_SNAKE, "be in UPPER_SNAKE"),
            (types, r"[a-z0-9_]+_t", "be in lower case and end in _t"),
            (ports, _PORT, "end in _i or _o"),
        ]
        for names, pattern, rule in rules:
            faults += [f"{file}: {name} must {rule}" for name in names if not re.fullmatch(pattern, name)]
    return faults


def lint(folder: Path = RTL) -> list[str]:
    """One message for each module that draws a warning with its default parameters."""
    files = sorted(folder.rglob("*.sv"))
    if not files:
        raise GatewrightError(f"There is no .sv file under {folder}.")
    search = [f"-I{path}" for path in dict.fromkeys(file.parent for file in [*files, *RTL.glob("*/*.sv")])]
    packages = [file for file in files if file.stem.endswith("_pkg")]

    def check(file: Path) -> str:
        neighbours = "".join(path.read_text() for path in file.parent.glob("*.sv"))
        used = library_files(named_in(neighbours))
        needed = [Path(scratch, name) for name in used if name.endswith("_pkg.sv")]
        needed += [path for path in packages if path.stem in neighbours and path.name not in used]
        if "gw_riscv_cpu.sv" in used:
            needed.append(ibex)
        arguments = ["--lint-only", "-Wall", *LANGUAGE_OPTIONS, *search, "--top-module", file.stem]
        try:
            tool("verilator").run([*arguments, waiver, *needed, file], task=f"pass {file.name}")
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
        ibex, waiver = write_ibex(Path(scratch)), Path(scratch, "waiver.vlt")
        # The dependency's warnings are not ours to mend, and no one module uses all of a package.
        waiver.write_text(
            f'`verilator_config\nlint_off -file "{ibex}"\nlint_off -rule UNOPTFLAT -file "{ibex}"\n'
            'lint_off -rule UNUSEDPARAM -file "*_pkg.sv"\n'
        )
        return [message for message in pool.map(check, sorted(set(files) - set(packages))) if message]


if __name__ == "__main__":
    try:
        folders = [Path(name) for name in sys.argv[1:]] or [RTL]
        messages = [message for folder in folders for message in style_faults(folder) + lint(folder)]
        sys.exit("\n".join(messages) or None)
    except GatewrightError as failure:
        sys.exit(str(failure))
