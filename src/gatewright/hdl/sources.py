"""The one way to gather RTL into a design's folder."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from gatewright.design import Design
from gatewright.errors import GatewrightError
from gatewright.hdl.module import Module, package_text
from gatewright.hdl.registers import register_maps
from gatewright.paths import RTL

Constants = Mapping[str, Mapping[str, int | bool]]
"""For each package named gw_*_config_pkg, all of its constants. rtl/ holds the package with its defaults."""

_COMMENT = re.compile(r"//.*|/\*[\s\S]*?\*/")
_LIBRARY_NAME = re.compile(r"\bgw_\w+")
_COMPILED = (".sv", ".v")


@cache
def library() -> dict[str, str]:
    """The text of every module and package of rtl/, and of the register maps' packages, by name."""
    texts = {path.stem: path.read_text(encoding="utf-8") for path in sorted(RTL.glob("*/*.sv"))}
    return texts | {registers.package: registers.package_text() for registers in register_maps()}


def named_in(text: str) -> set[str]:
    """The library's modules and packages that `text` uses."""
    return set(_LIBRARY_NAME.findall(_COMMENT.sub("", text))) & library().keys()


def library_files(
    names: Iterable[str], constants: Constants | None = None, omit: Iterable[str] = ()
) -> dict[str, str]:
    """The library's `names` and all that they use, by file name, in an order in which they compile."""
    configured = {
        name: package_text(name, "The constants of this design.", values)
        for name, values in (constants or {}).items()
    }
    texts, gathered, seen = library() | configured, dict[str, str](), set(omit)

    def gather(name: str) -> None:
        if name not in seen:
            seen.add(name)
            for used in sorted(named_in(texts[name])):
                gather(used)
            gathered[name] = texts[name]

    for name in sorted(set(names) & texts.keys()):
        gather(name)
    packages_first = sorted(gathered, key=lambda name: not name.endswith("_pkg"))
    return {f"{name}.sv": gathered[name] for name in packages_first}


def write_sources(
    design: Design,
    modules: Iterable[Module] = (),
    *,
    constants: Constants | None = None,
    extra: Mapping[str, str] | None = None,
    dependencies: Mapping[str, str] | None = None,
    omit: Iterable[str] = (),
) -> Design:
    """Write `design`'s folder, and return the design with its files listed.

    The folder gets the generated `modules`, the `extra` files by name, whatever these and the top use of
    rtl/, files.f, design.json, and a C header for each register map. `dependencies` are others' files that
    compile first, and `omit` names modules that this design's parameters leave out.
    """
    generated: dict[str, str] = {}
    for module in modules:
        generated |= module.helpers | {module.name: module.text()}
    for file, text in (extra or {}).items():
        stem = Path(file).stem
        if file.endswith(_COMPILED) and (stem in generated or library().get(stem, text) != text):
            raise GatewrightError(f"The design has two different files named {file}. Rename yours.")
    own = dict(extra or {}) | {f"{name}.sv": text for name, text in generated.items()}
    sources = (text for name, text in own.items() if name.endswith(_COMPILED))
    used = library_files({design.top}.union(*map(named_in, sources)), constants, omit)
    files = dict(dependencies or {}) | used | own
    for registers in register_maps():
        if f"{registers.package}.sv" in files:
            files[f"gw_{registers.name}_registers.h"] = registers.c_header()
    written = design.model_copy(update={"files": [name for name in files if name.endswith(_COMPILED)]})
    files["files.f"] = "".join(f"{name}\n" for name in written.files)
    design.folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        Path(design.folder, name).write_text(text, encoding="utf-8")
    written.save()
    return written
