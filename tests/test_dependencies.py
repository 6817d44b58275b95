import ast
import sys
import tomllib
from importlib.metadata import packages_distributions

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from gatewright.paths import ROOT

# The shipped driver imports these on the user's board, where `host` and `driver` lie beside it.
ON_THE_BOARD = {"pynq", "host", "driver"}


def imported_packages(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def test_every_imported_package_is_declared():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    declared = {canonicalize_name(Requirement(line).name) for line in listed}
    providers = packages_distributions()
    imported = {name for file in (ROOT / "src").rglob("*.py") for name in imported_packages(file)}
    outside = imported - sys.stdlib_module_names - ON_THE_BOARD - {"gatewright"}
    undeclared = {name for name in outside if declared.isdisjoint(map(canonicalize_name, providers[name]))}
    assert not undeclared
