"""Finding the function that a setting names as `module:function`, and the user's files behind it."""

import ast
import importlib
import importlib.util
import site
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from gatewright.errors import GatewrightError
from gatewright.files import content_digest

_INSTALLED = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())
_loaded: dict[str, tuple[list[Path], str]] = {}
"""For each of the user's modules that was loaded, its files and their digest at that time."""


def load_function(reference: str, folders: Sequence[Path] = ()) -> Any:
    """The module may lie in `folders`. One that has changed since this process loaded it is read again."""
    module, _, name = reference.partition(":")
    sources = _own_modules(module, folders)
    state = list(sources.values()), content_digest(*sources.values())
    if sources and _loaded.get(module) != state:
        for stale, file in sources.items():
            sys.modules.pop(stale, None)
            # Python judges its bytecode by date and size alone.
            with suppress(OSError):
                Path(importlib.util.cache_from_source(str(file))).unlink()
        importlib.invalidate_caches()
    search_path, sys.path = sys.path, [*map(str, folders), *sys.path]
    try:
        function = getattr(importlib.import_module(module), name)
    except Exception as error:  # the user's module may raise anything as it loads
        raise GatewrightError(f"Cannot load `{reference}` as module:function: {error}.") from None
    finally:
        # The folders stay at the end, for imports that the function makes when it runs.
        sys.path = [*search_path, *(str(folder) for folder in folders if str(folder) not in search_path)]
    _loaded[module] = state
    return function


def source_files(reference: str, folders: Sequence[Path] = ()) -> list[Path]:
    """The user's own Python files that `reference` runs: its module's, and those that these import."""
    return list(_own_modules(reference.partition(":")[0], folders).values())


def _own_modules(module: str, folders: Sequence[Path]) -> dict[str, Path]:
    roots = [*folders, *(Path(entry) for entry in sys.path if not entry.startswith(_INSTALLED))]
    found: dict[str, Path] = {}
    pending = [module]
    while pending:
        name = pending.pop()
        if not name or name in found or name.partition(".")[0] in ("gatewright", "__main__"):
            continue
        stems = [root.joinpath(*filter(None, name.split("."))) for root in roots]
        files = (file for stem in stems for file in (stem / "__init__.py", Path(f"{stem}.py")))
        if file := next(filter(Path.is_file, files), None):
            found[name] = file
            parent = name.rpartition(".")[0]
            pending += [parent, *_imports(file, name if file.name == "__init__.py" else parent)]
    return found


def _imports(file: Path, package: str) -> Iterator[str]:
    with suppress(SyntaxError, ValueError, ImportError):  # loading it then says what is wrong
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                origin = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                yield from (origin, *(f"{origin}.{alias.name}" for alias in node.names))
