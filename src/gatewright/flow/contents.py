"""Checksums of jobs' inputs, remembered so that a run with nothing to do need not read them again."""

import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from gatewright.errors import GatewrightError
from gatewright.files import digest, file_digest, write_text
from gatewright.outputs import files_that_matter

_SETTLED_NS = 2 * 10**9
"""A file this young could change again within the resolution of its dates."""


class Contents:
    def __init__(self, store: Path) -> None:
        self._store, self._is_saved = store, True
        self._known: dict[str, Any] = {}
        with suppress(OSError, ValueError):
            self._known = json.loads(store.read_bytes())

    def checksum(self, path: Path) -> str:
        """Of a file, of a folder's files and their names, or of an ONNX model with its external data."""
        if path.is_dir():
            files = files_that_matter(path)
            return digest(*(f"{file.relative_to(path)!a} {self.checksum(file)}" for file in files))
        if not path.is_file():
            return "missing"
        entry = self._entry(path)
        parts = [path.resolve().parent / name for name in entry["external"]]
        return digest(entry["sha256"], *(self._entry(part)["sha256"] for part in parts if part.is_file()))

    def save(self) -> None:
        if not self._is_saved:
            write_text(self._store, json.dumps(self._known))
            self._is_saved = True

    def _entry(self, file: Path) -> dict[str, Any]:
        status = file.stat()
        # No program can set ctime back, as `cp -p` and `unzip` do the other date.
        state = [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]
        entry = self._known.get(str(file), {})
        if entry.get("state") != state:
            is_settled = time.time_ns() - status.st_ctime_ns > _SETTLED_NS
            entry = {"state": state, "sha256": file_digest(file), "external": _external_data(file)}
            if is_settled:
                self._known[str(file)], self._is_saved = entry, False
        return entry


def _external_data(file: Path) -> list[str]:
    """The files that hold an ONNX model's tensors, from the model's folder."""
    if not file.suffix.lower().endswith("onnx") or b"location" not in file.read_bytes():
        return []
    from gatewright.frontend.model_files import model_files

    try:
        return [os.path.relpath(part, file.resolve().parent) for part in model_files(file)[1:]]
    except GatewrightError:
        return []  # the job that reads the model reports this
