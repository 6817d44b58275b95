"""Fetch a listed data set from its public address or a mirror, verifying every file."""

import os
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import requests
from filelock import FileLock
from tqdm import tqdm

from gatewright.data.download import Downloader
from gatewright.data.listing import ListedFile, Listing, read_listing
from gatewright.errors import GatewrightError
from gatewright.files import file_digest
from gatewright.outputs import WORK, OutputFolder

MIRROR_VARIABLE = "GATEWRIGHT_DATA_MIRROR"

Source = Callable[[ListedFile, Path], None]
"""Writes a listed file to a path."""


def fetch_dataset(listing: Path, folder: Path) -> None:
    fetch(read_listing(listing), folder)


def fetch(listing: Listing, folder: Path) -> None:
    """Make `folder` hold just the listed files. Those that it has are kept, and a user's are refused.

    New files gather in a hidden folder until all are there, so an interrupted fetch resumes.
    """
    remedy = f"Move it away: {folder} is for the public data set {listing.name}."
    output = OutputFolder(folder, folder.parent / WORK / folder.name, remedy)
    checksums = {file.path: file.sha256 for file in listing.files}
    output.claim(checksums)
    output.check_all_under(".")
    missing = [file for file in listing.files if not _matches(file, folder / file.path)]
    staging = folder.with_name(f".{folder.name}.partial")
    if missing:
        mirror = os.environ.get(MIRROR_VARIABLE)
        opened = _mirror(Path(mirror).expanduser(), listing) if mirror else _host(listing, folder.parent)
        with opened as (source, origin):
            for file in tqdm(missing, desc=listing.name, unit="file", disable=None):
                _store(file, source, origin, staging / file.path)
    output.check_all_under(".")
    output.keep_only(checksums)
    for file in missing:
        (folder / file.path).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(staging / file.path, folder / file.path)
    shutil.rmtree(staging, ignore_errors=True)


def _store(file: ListedFile, source: Source, origin: str, path: Path) -> None:
    if _matches(file, path):
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    # What an interrupted fetch left may be the beginning of something else.
    for _ in range(2 if path.exists() else 1):
        source(file, path)
        if _matches(file, path):
            return
        path.unlink()
    raise GatewrightError(
        f"{file.path} from {origin} does not match its pinned checksum ({file.size} bytes, SHA-256 "
        f"{file.sha256}). The copy is damaged or has changed: try again, or set {MIRROR_VARIABLE} to "
        "a folder with a good one."
    )


def _matches(file: ListedFile, path: Path) -> bool:
    return path.is_file() and path.stat().st_size == file.size and file_digest(path) == file.sha256


@contextmanager
def _mirror(mirror: Path, listing: Listing) -> Iterator[tuple[Source, str]]:
    zipped = mirror / f"{listing.name}.zip"
    remedy = f"Put a whole {zipped.name} there, or unset {MIRROR_VARIABLE} to download the files."

    def unpack(file: ListedFile, path: Path) -> None:
        try:
            with archive.open(file.path) as member:
                path.write_bytes(member.read(file.size + 1))
        except KeyError:
            raise GatewrightError(f"{zipped} lacks {file.path}. {remedy}") from None

    if not zipped.is_file():
        raise GatewrightError(f"{MIRROR_VARIABLE} names {mirror}, which has no {zipped.name}. {remedy}")
    try:
        with zipfile.ZipFile(zipped) as archive:
            yield unpack, str(zipped)
    except (zipfile.BadZipFile, zlib.error) as error:
        raise GatewrightError(f"{zipped} is damaged ({error}). {remedy}") from error


@contextmanager
def _host(listing: Listing, data_folder: Path) -> Iterator[tuple[Source, str]]:
    def download(file: ListedFile, path: Path) -> None:
        try:
            downloader.get(listing.address(file), path, file.size)
        except requests.RequestException as error:
            raise GatewrightError(
                f"Cannot download {listing.address(file)} ({error}). Run again to resume, or set "
                f"{MIRROR_VARIABLE} to a folder that holds {listing.name}.zip."
            ) from error

    # Data sets take turns, or parallel jobs would multiply the pace.
    with FileLock(data_folder / WORK / "downloading.lock"), requests.Session() as session:
        downloader = Downloader(session)
        yield download, listing.url
