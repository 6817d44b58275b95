"""Folders in the user's cache that are made once, whole or not at all, even by several processes."""

from __future__ import annotations

import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from gatewright.errors import GatewrightError
from gatewright.paths import cache_dir


def cached_folder(kind: str, key: str, make: Callable[[Path], None]) -> Path:
    """The folder for `key`, filled by `make` unless an earlier call ran to its end."""
    folder = cache_dir().absolute() / kind / key
    # Conda prefixes cannot be renamed, so a mark written last shows that a folder is whole.
    mark = folder / ".complete"
    if mark.exists():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(f"{key}.lock")):
            if not mark.exists():
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                make(folder)
                mark.touch()
    except OSError as error:
        raise GatewrightError(
            f"Cannot fill the cache folder {folder}: {error}. "
            "Free some space, or set GATEWRIGHT_CACHE to a folder that you can write."
        ) from error
    return folder
