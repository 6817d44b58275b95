"""Elaborate one part of a design into canonical RTLIL, which is what synthesis reads and is cached by.

The text holds the part's logic and memory contents and nothing else: no file name, line number, unused
module or name of its own. So only an edit that changes the part's hardware changes it.
"""

from __future__ import annotations

import re
import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path

from gatewright.design import Design
from gatewright.eda.tools import tool

ROOT = "gwpart"
"""The part's name in the text. The modules under it are `gwpart__0`, `gwpart__1` and so on."""

_SLANG_OPTIONS = (
    "--allow-use-before-declare --ignore-assertions --ignore-timing --best-effort-hierarchy --single-unit "
    "--threads 1 --timescale 1ns/1ns -I . -Wnone --unroll-limit 100000000 --max-generate-steps 10000000 "
    "--max-constexpr-steps 1000000000"
)
_SOURCE_NOTES = re.compile(r"\n *attribute \\(?:src|hdlname) .*")
_HEADER = re.compile(r"((?:^attribute .*\n)*)^module \\(\S+)\n", re.MULTILINE)
_CELL = re.compile(r"(\n  cell \\)(\S+)( \S+)((?:\n    parameter .*)*)")
_NUMBERED = re.compile(r'(?<=[ "])(?<!cell )\$[^\s"]*\d[^\s"]*')


def run_yosys(commands: Sequence[str], task: str, cwd: Path, cpu_seconds: int | None = None) -> str:
    """Run `commands` quietly, unless they begin with read_slang, whose errors -q would hide."""
    options = ["-Q", "-T"] if commands[0].startswith("read_slang") else ["-q", "-q"]
    script = "\n".join(commands)
    return tool("yosys").run([*options, "-p", script], task=task, cwd=cwd, cpu_seconds=cpu_seconds)


def without_source_notes(rtlil: str) -> str:
    return _SOURCE_NOTES.sub("", rtlil)


def elaborate(design: Design, module: str, primitives: dict[str, str]) -> str:
    """`module` with the design's other parts as black boxes."""
    others = sorted(set(design.parts.values()) - {module})
    with tempfile.TemporaryDirectory(prefix="gatewright-") as scratch:
        folder = Path(scratch)
        (folder / "primitives.v").write_text("".join(primitives.values()))
        names = [*design.files, folder / "primitives.v"]
        (folder / "files").write_text("".join(f'"{name}"\n' for name in names))
        boxes = "".join(f" --blackboxed-module {name}" for name in [*others, *primitives])
        commands = [
            f"read_slang {_SLANG_OPTIONS} --top {module}{boxes} -f {folder / 'files'}",
            f'write_rtlil "{folder / "part.il"}"',
        ]
        run_yosys(commands, f"elaborate {module}", design.folder)
        return _canonical(without_source_notes((folder / "part.il").read_text()), module, others, primitives)


def _declared(parameters: str, model: str) -> str:
    """Slang lists a black box's genvars and local parameters among its parameters."""
    names = re.findall(r"\bparameter\b[^=]*?(\w+)\s*=", model)
    return "".join(
        f"\n{line}" for line in parameters.split("\n")[1:] if line.split("\\")[1].split()[0] in names
    )


def _canonical(rtlil: str, root: str, parts: Collection[str], primitives: dict[str, str]) -> str:
    """Slang makes a module of every instance; equal ones become one again."""
    modules = {}
    for text in rtlil.split("\nend\n"):
        if header := _HEADER.search(text):
            modules[header[2]] = (header[1], text[header.end() - 1 :])
    names: dict[tuple[str, str], str] = {}

    def instance(match: re.Match[str]) -> str:
        if match[2] in primitives:
            return "".join(match.group(1, 2, 3)) + _declared(match[4], primitives[match[2]])
        return match[1] + visit(match[2]) + match[3]

    def visit(name: str) -> str:
        attributes, body = modules[name]
        if name in parts:
            ports = "".join(re.findall(r"\n  wire .*", body))
            return names.setdefault((f"attribute \\blackbox 1\n# {name}\n", ports), name)
        numbers: dict[str, str] = {}
        body = _NUMBERED.sub(lambda match: numbers.setdefault(match[0], f"${len(numbers)}"), body)
        body = _CELL.sub(instance, body)
        return names.setdefault((attributes, body), ROOT if name == root else f"{ROOT}__{len(names)}")

    visit(root)
    texts = [f"{attributes}module \\{name}{body}\nend\n" for (attributes, body), name in names.items()]
    return "autoidx 100000000\n" + "".join(texts)  # beyond any number in the text
