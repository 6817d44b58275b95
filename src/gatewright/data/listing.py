"""Pinned listings of public data sets: where each file lives, its size and its checksum."""

import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from gatewright.errors import GatewrightError

_COLUMNS = "path\tbytes\tsha256"
_ROW = re.compile(r"([^\t]+)\t([0-9]+)\t([0-9a-f]{64})")
_PLACEHOLDER = "<path>"


@dataclass(frozen=True)
class ListedFile:
    path: str
    size: int
    sha256: str


@dataclass(frozen=True)
class Listing:
    name: str
    url: str
    """Address of every file, with `<path>` standing for its path."""
    files: tuple[ListedFile, ...]

    def address(self, file: ListedFile) -> str:
        return self.url.replace(_PLACEHOLDER, quote(file.path))


def read_listing(path: Path) -> Listing:
    """Read `# key: value` lines, a column header and one tab-separated row per file."""
    url = ""
    files: dict[str, ListedFile] = {}
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").splitlines(), start=1):
        line = line.strip()
        if line.startswith("# url:"):
            url = line.removeprefix("# url:").strip()
        elif line and not line.startswith("#") and line.lower() != _COLUMNS:
            file = _parse_row(line, f"{path}, line {number}")
            if files.setdefault(file.path, file) != file:
                raise GatewrightError(f"{path}, line {number}: {file.path} is listed twice. Keep one row.")
    if _PLACEHOLDER not in url:
        raise GatewrightError(f"{path} gives no address. Add a line '# url: https://HOST/{_PLACEHOLDER}'.")
    if not files:
        raise GatewrightError(f"{path} lists no files. Add a row of path, bytes and SHA-256 for each.")
    return Listing(path.stem, url, tuple(files.values()))


def _parse_row(line: str, where: str) -> ListedFile:
    row = _ROW.fullmatch(line)
    if row is None:
        raise GatewrightError(
            f"{where}: expected a path, a size in bytes and a lower-case SHA-256, separated by tabs."
        )
    path = PurePosixPath(row[1])
    if path.is_absolute() or ".." in path.parts:
        raise GatewrightError(f"{where}: {path} leaves the data set's folder. Use a relative path.")
    return ListedFile(row[1], int(row[2]), row[3])
