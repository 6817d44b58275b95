"""Telling whether files have changed, by their content, without reading all of them on every run."""

import json
import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from gatewright.files import digest, file_digest, write_text
from gatewright.paths import cache_dir

_SETTLED_NS = 3 * 10**9
"""A file this young could change again within one tick of a coarse file system's clock."""


class Remembered:
    """What `read` gives for each file, kept in the JSON file `store` until that file changes."""

    def __init__(self, store: Path, read: Callable[[Path], Any]) -> None:
        self._store, self._read, self._is_saved = store, read, True
        self._known: dict[str, Any] = {}
        with suppress(OSError, ValueError):
            self._known = json.loads(store.read_bytes())

    def of(self, file: Path) -> Any:
        status = file.stat()
        # No program can set ctime back, as `cp -p` and `unzip` do the other date.
        state = [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]
        entry = self._known.get(str(file), {})
        if entry.get("state") != state:
            is_settled = time.time_ns() - status.st_ctime_ns > _SETTLED_NS
            entry = {"state": state, "value": self._read(file)}
            if is_settled:
                self._known[str(file)], self._is_saved = entry, False
        return entry["value"]

    def save(self) -> None:
        if not self._is_saved:
            with suppress(OSError):  # the next run then only takes longer
                write_text(self._store, json.dumps(self._known))
            self._is_saved = True


def file_digests(data_set: Path, files: Iterable[Path]) -> list[str]:
    store = cache_dir() / "digests" / f"{digest(os.fsencode(data_set.absolute()))}.json"
    remembered = Remembered(store, file_digest)
    checksums = list(map(remembered.of, files))
    remembered.save()
    return checksums
