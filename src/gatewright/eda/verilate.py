"""Compile a design and the test bench into one program.

The compiler is called directly: Verilator's makefiles refuse folders with spaces and rebuild the runtime
for every design.
"""

from __future__ import annotations

import re
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from gatewright.design import Design
from gatewright.eda import harness
from gatewright.eda.cache import cached_folder
from gatewright.eda.primitives import primitive_models
from gatewright.eda.tools import Tool, tool
from gatewright.files import digest

BENCH = Path(__file__).with_name("bench.cpp")
LANGUAGE_OPTIONS = (
    *("--no-timing", "--assert", "--timescale", "1ns/1ns", "--quiet-stats"),
    *("--max-num-width", str(1 << 28), "--replication-limit", "0", "--unroll-limit", str(1 << 20)),
)
_MODEL_OPTIONS = (
    *("--cc", "--prefix", "Vmodel", "--top-module", harness.TOP, "--x-initial", "unique"),
    *("-Wno-fatal", "-Werror-USERERROR", "-Werror-USERFATAL", "-Wno-lint", "-Wno-style", "--no-decoration"),
    *("--output-split", "20000", "--output-split-cfuncs", "500", "--output-groups", "0"),
)
_CXX_OPTIONS = ("-std=gnu++17", "-w", "-pipe", "-fno-pie", "-fcf-protection=none", "-fno-stack-protector")
_RUNTIME_SOURCES = ("verilated.cpp", "verilated_threads.cpp")
_UNIT_BYTES = 3_000_000  # bounds the compiler's memory
_SPLIT_BYTES = 100_000  # less than this is not worth a compiler's start-up


def compile_bench(design: Design, workdir: Path, *, trace: bool, optimise: bool, jobs: int) -> Path:
    """The bench's program for `design`, reused from `workdir` if nothing has changed."""
    texts = {"harness.sv": harness.harness_verilog(design), "glue.cpp": harness.glue_cpp(design)}
    texts["primitives.v"] = "".join(primitive_models(design).values())
    options = [*LANGUAGE_OPTIONS, *_MODEL_OPTIONS, *(["--trace-vcd"] if trace else [])]
    options += (
        ["-O3", "--inline-mult", "2000", "--unroll-stmts", "2000"] if optimise else ["--unroll-stmts", "100"]
    )
    verilator = tool("verilator")
    sources = [*(path.read_bytes() for path in design.paths() + design.headers()), BENCH.read_bytes()]
    program = workdir / f"bench-{digest(verilator.version, *options, *texts.values(), *sources)}"
    if program.exists():
        return program
    workdir.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="gatewright-") as scratch, ThreadPoolExecutor(jobs) as pool:
        build = Path(scratch)
        for name, text in texts.items():
            (build / name).write_text(text)
        runtime = pool.submit(_runtime, trace)
        verilator.run(
            [*options, "--Mdir", build, *design.files, build / "primitives.v", build / "harness.sv"],
            task=f"read {design.top}",
            cwd=design.folder,
        )
        objects = runtime.result()
        units = _units(build, jobs)
        objects += pool.map(lambda unit: _compile(unit[0], unit[1], trace), units)
        with tempfile.TemporaryDirectory(dir=workdir) as staging:
            linked = Path(staging) / program.name
            tool("cxx").run([*objects, "-no-pie", "-pthread", "-s", "-o", linked], task="link the test bench")
            linked.replace(program)
    return program


def _units(build: Path, jobs: int) -> list[tuple[Path, str]]:
    """Verilator's many files gathered into a few of like size, each with its optimisation level."""
    files = sorted(build.glob("*.cpp"), key=lambda path: (-path.stat().st_size, path.name))
    hot = [path for path in files if not re.search(r"__Slow|__ConstPool", path.name)]
    # -O1 compiles a third slower than -O0, and runs loops ten times faster.
    groups = {"-O1": hot, "-O0": [path for path in files if path not in hot]}
    units = []
    for option, paths in groups.items():
        total = sum(path.stat().st_size for path in paths)
        count = min(len(paths), 1 + total // _SPLIT_BYTES, jobs * (1 + total // (jobs * _UNIT_BYTES)))
        sizes, texts = [0] * count, [""] * count
        for path in paths:
            smallest = sizes.index(min(sizes))
            sizes[smallest] += path.stat().st_size
            texts[smallest] += f'#include "{path.name}"\n'
        for index, text in enumerate(texts):
            unit = build / f"unit{option}-{index}.cc"
            unit.write_text(text)
            units.append((unit, option))
    return units


@cache
def _include_folder(verilator: Tool) -> Path:
    root = verilator.run(["--getenv", "VERILATOR_ROOT"], task="name its own folder")
    return Path(root.strip("\0 \n")) / "include"


def _cxx(arguments: list[str | Path], task: str) -> None:
    include = _include_folder(tool("verilator"))
    tool("cxx").run([*_CXX_OPTIONS, "-I", include, "-I", include / "vltstd", *arguments], task=task)


def _shared(name: str, arguments: list[str | Path], text: str) -> Path:
    """Compile `text` once per toolchain, into the cache. Returns the source's path there."""

    def make(folder: Path) -> None:
        (folder / name).write_text(text)
        output = folder / (name + (".gch" if name.endswith(".h") else ".o"))
        _cxx([*arguments, "-c", folder / name, "-o", output], "compile Verilator's runtime")

    toolchain = [f"{each.path} {each.version}" for each in (tool("verilator"), tool("cxx"))]
    key = digest(*toolchain, *_CXX_OPTIONS, *map(str, arguments), text)
    return cached_folder("runtime", key, make) / name


def _runtime(trace: bool) -> list[Path]:
    texts = ["".join(f'#include "{name}"\n' for name in _RUNTIME_SOURCES), BENCH.read_text()]
    texts += ['#include "verilated_vcd_c.cpp"\n'] * trace
    return [_shared("runtime.cpp", ["-O2"], text).with_suffix(".cpp.o") for text in texts]


def _compile(unit: Path, level: str, trace: bool) -> Path:
    header = _shared("runtime.h", [level, "-x", "c++-header"], '#include "verilated.h"\n')
    output = unit.with_suffix(".o")
    _cxx([level, f"-DVM_TRACE={trace:d}", "-include", header, "-c", unit, "-o", output], "compile the design")
    return output
