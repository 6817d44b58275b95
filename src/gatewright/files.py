"""Writing files so that a crash never leaves half of one, and telling files apart by their contents."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` if the block succeeds, and vanishes if not.

    The scratch path has the same name, so libraries that go by the suffix work. The block may make it
    a folder, which then replaces a whole folder at `path`. For a place that a user names, see `outputs`.
    """
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=target.parent) as staging:
        scratch = Path(staging) / target.name
        yield scratch
        if scratch.is_dir() and target.is_dir():
            shutil.move(target, f"{scratch}.old")
        scratch.replace(target)


def write_text(path: str | os.PathLike[str], text: str) -> None:
    """Write UTF-8 text atomically."""
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def files_under(path: Path) -> list[Path]:
    """A file itself, or every file of a folder but Python's bytecode."""
    found = [path, *sorted(path.rglob("*"))]
    return [file for file in found if file.is_file() and "__pycache__" not in file.relative_to(path).parts]


def digest(*items: str | bytes) -> str:
    """A short name that differs whenever any item does."""
    state = hashlib.sha256()
    for item in items:
        state.update(hashlib.sha256(item.encode() if isinstance(item, str) else item).digest())
    return state.hexdigest()[:24]


def file_digest(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


def content_digest(*paths: Path) -> str:
    """A short name for the contents of files and folders. Dates and the paths themselves play no part."""
    listings = (
        "".join(f"{file.relative_to(path)} {file_digest(file)}\n" for file in files_under(path))
        for path in paths
    )
    return digest(*map(os.fsencode, listings))
