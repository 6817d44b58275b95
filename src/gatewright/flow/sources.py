"""Which of the package's modules a script depends on, so that a change to them reruns its rule."""

import hashlib
import re
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

_SITE = Path(__file__).resolve().parents[1]
# Patterns and not a parser: this runs over the whole package on every start of the workflow.
_FROM_IMPORT = re.compile(r"^\s*from ((?:gatewright|\.)[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_NAMED = re.compile(r"(?:import |[\"'])(gatewright\.[\w.]+)")


def fingerprint(code: str) -> str:
    """A hash of the package's modules that `code` imports or names in quotes, and of all that they do."""
    pending, seen = _modules_in(code, "gatewright"), set()
    while pending:
        module = pending.pop()
        seen.add(module)
        pending |= _scan(module)[1] - seen
    return hashlib.sha256("".join(sorted(_scan(module)[0] for module in seen)).encode()).hexdigest()[:16]


def _modules_in(code: str, package: str) -> set[str]:
    modules = set(_NAMED.findall(code))
    for origin, names in _FROM_IMPORT.findall(code):
        origin = resolve_name(origin, package)
        modules |= {origin, *(f"{origin}.{name}" for name in re.findall(r"\w+", names))}
    return modules


@cache
def _scan(module: str) -> tuple[str, frozenset[str]]:
    """The hash of a module's text and the modules that it names; nothing if it is no module."""
    stem = _SITE.joinpath(*module.split("."))
    for path, package in ((Path(f"{stem}.py"), module.rpartition(".")[0]), (stem / "__init__.py", module)):
        if path.is_file():
            text = path.read_text(encoding="utf-8")
            return hashlib.sha256(text.encode()).hexdigest(), frozenset(_modules_in(text, package))
    return "", frozenset()
