"""Which files a job's code consists of: the modules that it can import, and the files that they name.

Patterns and not a parser find them, as this runs on every start of the workflow. Where the patterns are
in doubt they take too much, which costs a rerun and never leaves a stale result.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from gatewright.paths import ROOT, RTL

PACKAGE = Path(__file__).resolve().parents[1]
_FROM_IMPORT = re.compile(r"^[ \t]*from ([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)
_IMPORT = re.compile(r"^[ \t]*import (.+)", re.MULTILINE)
_FUNCTION = re.compile(r"[\"']([A-Za-z_][\w.]*):[A-Za-z_]\w*[\"']")
_QUOTED_MODULE = re.compile(r"[\"'](gatewright\.[\w.]*\w)")
_COMPUTED_MODULE = re.compile(r"[\"'](gatewright[\w.]*)\.\{")
_LISTS_OWN_PACKAGE = re.compile(r"iter_modules|\{__name__\}\.|\{__package__\}\.")
_SHIPPED_PATH = re.compile(r'\b(ROOT|RTL)((?: / "[^"]+")++)(?! /)')
_FILE_NAME = re.compile(r'"([\w-]+\.\w+)"')


def functions_in(text: str) -> frozenset[str]:
    """The modules of the quoted "module:function" names."""
    return frozenset(_FUNCTION.findall(text))


@cache
def source_files(files: frozenset[Path], modules: frozenset[str], folders: frozenset[Path]) -> list[Path]:
    """All that Python `files` and named `modules` depend on.

    The user's modules are looked for in `folders`. Of installed packages, only Gatewright and those of
    `modules` are followed.
    """
    homes = {"gatewright": PACKAGE.parent}
    for name in {module.partition(".")[0] for module in modules} - {"gatewright"}:
        if (spec := find_spec(name)) and spec.has_location and spec.origin:
            homes[name] = Path(spec.origin).parents[1 if spec.submodule_search_locations else 0]

    def locate(module: str) -> Iterator[Path]:
        top = module.partition(".")[0]
        for home in [*folders, *([homes[top]] if top in homes else [])]:
            yield from _module_files(home, module)

    pending = {*files, *(file for module in modules for file in locate(module))}
    found: set[Path] = set()
    while pending:
        found.add(file := pending.pop())
        if file.suffix == ".py":
            imported, named = _scan(file)
            pending |= {*named, *(each for module in imported for each in locate(module))} - found
    return sorted(found)


@cache
def _module_files(home: Path, module: str) -> list[Path]:
    """A module's file, and the `__init__.py` of each package that importing it runs."""
    files, parts = [], module.split(".")
    for depth in range(1, len(parts) + 1):
        stem = home.joinpath(*parts[:depth])
        files += [file for file in (Path(f"{stem}.py"), stem / "__init__.py") if file.is_file()]
    return files


@cache
def _scan(file: Path) -> tuple[set[str], set[Path]]:
    """The modules that a file imports by their full names, and the other files that it names."""
    text = file.read_text(encoding="utf-8", errors="replace")
    if file == PACKAGE / "__init__.py":
        # It loads the API only on demand. Following that would tie every job to the whole compiler.
        return set(), set()
    modules = {*_QUOTED_MODULE.findall(text)}
    for names in _IMPORT.findall(text):
        modules |= set(re.findall(r"[\w.]*\w", names))
    files = set(_shipped_files(text)) if file.is_relative_to(PACKAGE) else set()
    for origin, names in _FROM_IMPORT.findall(text):
        package = origin.lstrip(".")
        imported = [f"{package}.{name}".lstrip(".") for name in re.findall(r"\w+", names) or ["__init__"]]
        if dots := len(origin) - len(package):
            files.update(*(_module_files(file.absolute().parents[dots - 1], name) for name in imported))
        else:
            modules.update(imported)
    if re.search(r"gatewright(?: import .*|\.)\b(?:build|explore|load)\b", text):
        modules |= set(re.findall(r"gatewright\.[\w.]*\w", (PACKAGE / "__init__.py").read_text()))
    for package in _COMPUTED_MODULE.findall(text):
        files.update(PACKAGE.parent.joinpath(*package.split(".")).rglob("*.py"))
    if _LISTS_OWN_PACKAGE.search(text):
        files.update(file.parent.glob("*.py"))
    return modules, files


def _shipped_files(text: str) -> Iterable[Path]:
    """Those that a module names: by a path from ROOT or RTL, or by their name alone."""
    for base, steps in _SHIPPED_PATH.findall(text):
        path = (ROOT if base == "ROOT" else RTL).joinpath(*re.findall(r'"([^"]+)"', steps))
        if path.is_file() or path.parent != ROOT:
            yield path
    for name in _FILE_NAME.findall(text):
        yield from _shipped_by_name().get(name, [])


@cache
def _shipped_by_name() -> dict[str, list[Path]]:
    in_package = [path for path in PACKAGE.rglob("*.*") if not path.is_relative_to(PACKAGE / "share")]
    by_name = defaultdict(list)
    for path in [*in_package, *RTL.rglob("*.*")]:
        if path.suffix not in (".py", ".pyc") or path.parent == PACKAGE / "runtime":
            by_name[path.name].append(path)
    return by_name
