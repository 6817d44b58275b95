"""Checksums of jobs' inputs, remembered so that a run with nothing to do need not read them again."""

import os
from pathlib import Path

from gatewright.data.stamps import Remembered
from gatewright.errors import GatewrightError
from gatewright.files import digest, file_digest
from gatewright.outputs import files_that_matter


class Contents(Remembered):
    def __init__(self, store: Path) -> None:
        super().__init__(store, lambda file: {"sha256": file_digest(file), "external": _external_data(file)})

    def checksum(self, path: Path) -> str:
        """Of a file, of a folder's files and their names, or of an ONNX model with its external data."""
        if path.is_dir():
            files = files_that_matter(path)
            return digest(*(f"{file.relative_to(path)!a} {self.checksum(file)}" for file in files))
        if not path.is_file():
            return "missing"
        entry = self.of(path)
        parts = [path.resolve().parent / name for name in entry["external"]]
        return digest(entry["sha256"], *(self.of(part)["sha256"] for part in parts if part.is_file()))


def _external_data(file: Path) -> list[str]:
    """The files that hold an ONNX model's tensors, from the model's folder."""
    if not file.suffix.lower().endswith("onnx") or b"location" not in file.read_bytes():
        return []
    from gatewright.frontend.model_files import model_files

    try:
        return [os.path.relpath(part, file.resolve().parent) for part in model_files(file)[1:]]
    except GatewrightError:
        return []  # the job that reads the model reports this
