"""Compile a design and the test bench into one program.

The compiler is called directly: Verilator's makefiles refuse folders with spaces and rebuild the runtime
for every design.
"""

from __future__ import annotations

import re
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import NamedTuple

from gatewright.design import Design
from gatewright.eda import harness
from gatewright.eda.cache import cached_folder
from gatewright.eda.primitives import primitive_models
from gatewright.eda.tools import Tool, tool
from gatewright.files import atomic_path, digest, write_text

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
_QUICK_OPTIONS = ("-fno-exceptions", "-fno-asynchronous-unwind-tables", "--param=ggc-min-heapsize=524288")
_RUNTIME_SOURCES = ("verilated.cpp", "verilated_threads.cpp")
_LINK_OPTIONS = ("-no-pie", "-pthread", "-s")
_UNROLLED = ("-O3", "--inline-mult", "2000", "--unroll-stmts", "2000")
_ROLLED = ("--unroll-stmts", "100")
_CYCLES_TO_OPTIMISE = 10_000
"""Both the compiler's time and a cycle's grow with the design, so -O1 pays from a number of cycles on."""
_UNIT_BYTES = 3_000_000  # bounds the compiler's memory
_SPLIT_BYTES = {"-O0": 3_000_000, "-O1": 100_000}  # less is not worth a compiler's start-up


class _Unit(NamedTuple):
    source: Path
    level: str


def compile_bench(
    design: Design, workdir: Path, *, trace: bool, optimise: bool, cycles: int | None, jobs: int
) -> Path:
    """The bench's program for `design`, reused from `workdir` if none of its ingredients has changed."""
    texts = {"harness.sv": harness.harness_verilog(design), "glue.cpp": harness.glue_cpp(design)}
    texts["primitives.v"] = "".join(primitive_models(design).values())
    brief = cycles is not None and cycles < _CYCLES_TO_OPTIMISE
    options = [*LANGUAGE_OPTIONS, *_MODEL_OPTIONS, *(_UNROLLED if optimise and not brief else _ROLLED)]
    if trace:
        options.append("--trace-vcd")
    level = "-O0" if brief else "-O1"
    sources = [path.read_bytes() for path in [*design.paths(), BENCH]]
    key = digest(_toolchain(), level, *options, *design.files, *texts.values(), *sources)
    # Only Verilator knows which further files it reads, such as included ones, so their names are kept.
    listing = workdir / f"bench-{key}.files"

    def program(names: list[str]) -> Path:
        paths = [design.folder / name for name in names]
        return workdir / f"bench-{digest(key, *(path.read_bytes() for path in paths if path.is_file()))}"

    if listing.exists() and (existing := program(listing.read_text().splitlines())).exists():
        return existing
    with tempfile.TemporaryDirectory(prefix="gatewright-") as scratch, ThreadPoolExecutor(jobs) as pool:
        build = Path(scratch)
        for name, text in texts.items():
            (build / name).write_text(text)
        runtime = pool.submit(_runtime, trace)
        tool("verilator").run(
            [*options, "--Mdir", build, *design.files, build / "primitives.v", build / "harness.sv"],
            task=f"read {design.top}",
            cwd=design.folder,
        )
        further = _further_files(design, build)
        made = program(further)
        objects = runtime.result()
        objects += pool.map(lambda unit: _compile(unit, trace), _units(build, level, jobs))
        with atomic_path(made) as linked:
            tool("cxx").run([*objects, *_LINK_OPTIONS, "-o", linked], task="link the test bench")
    write_text(listing, "".join(f"{name}\n" for name in further))
    return made


def _toolchain() -> str:
    programs = [f"{each.path} {each.version}" for each in (tool("verilator"), tool("cxx"))]
    return digest(*programs, *_CXX_OPTIONS, *_QUICK_OPTIONS, *_LINK_OPTIONS)


def _further_files(design: Design, build: Path) -> list[str]:
    """What Verilator read beyond the design's listed sources, the generated ones and its own program."""
    read = re.findall(r'^S .* "(.*)"$', (build / "Vmodel__verFiles.dat").read_text(), re.MULTILINE)
    paths = {name: Path(name) for name in read if name not in design.files}
    return [name for name, path in paths.items() if path.parent != build and path.name != "verilator_bin"]


def _units(build: Path, level: str, jobs: int) -> list[_Unit]:
    """Verilator's many files gathered into a few of like size. What runs only once is never optimised."""
    groups = defaultdict(list)
    for path in sorted(build.glob("*.cpp"), key=lambda path: (-path.stat().st_size, path.name)):
        groups["-O0" if re.search(r"__Slow|__ConstPool", path.name) else level].append(path)
    units = []
    for option, paths in sorted(groups.items(), reverse=True):
        total = sum(path.stat().st_size for path in paths)
        count = min(len(paths), 1 + total // _SPLIT_BYTES[option], jobs * (1 + total // (jobs * _UNIT_BYTES)))
        sizes, texts = [0] * count, [""] * count
        for path in paths:
            smallest = sizes.index(min(sizes))
            sizes[smallest] += path.stat().st_size
            texts[smallest] += f'#include "{path.name}"\n'
        for index, text in enumerate(texts):
            units.append(_Unit(build / f"unit{option}-{index}.cc", option))
            units[-1].source.write_text(text)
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

    key = digest(_toolchain(), *map(str, arguments), text)
    return cached_folder("runtime", key, make) / name


def _runtime(trace: bool) -> list[Path]:
    texts = ["".join(f'#include "{name}"\n' for name in _RUNTIME_SOURCES), BENCH.read_text()]
    if trace:
        texts.append('#include "verilated_vcd_c.cpp"\n')
    return [_shared("runtime.cpp", ["-O2"], text).with_suffix(".cpp.o") for text in texts]


def _compile(unit: _Unit, trace: bool) -> Path:
    header = _shared(
        "runtime.h", [unit.level, *_QUICK_OPTIONS, "-x", "c++-header"], '#include "verilated.h"\n'
    )
    output = unit.source.with_suffix(".o")
    options = [unit.level, *_QUICK_OPTIONS, f"-DVM_TRACE={trace:d}"]
    _cxx([*options, "-include", header, "-c", unit.source, "-o", output], "compile the design")
    return output
