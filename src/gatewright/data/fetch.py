"""Fetch a listed data set from its public address or a mirror, verifying every file."""

from __future__ import annotations

import hashlib
import os
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import requests
from requests.adapters import HTTPAdapter, Retry
from tqdm import tqdm

from gatewright.data.listing import ListedFile, Listing
from gatewright.errors import GatewrightError

MIRROR_VARIABLE = "GATEWRIGHT_DATA_MIRROR"
_CONNECTIONS = 8
_CHUNK_BYTES = 1 << 20
_TIMEOUT_SECONDS = 60
_RETRY = Retry(total=4, backoff_factor=0.5, status_forcelist=(429, 500, 502, 503, 504))

Source = Callable[[ListedFile], Iterable[bytes]]


def fetch(listing: Listing, folder: Path) -> None:
    """Make `folder` appear only once it holds every listed file with the right checksum.

    Files gather in a hidden sibling, so an interrupted fetch resumes with those that are missing.
    """
    if folder.exists() and any(folder.iterdir()):
        raise GatewrightError(f"{folder} already holds files. Move or delete it to fetch it again.")
    staging = folder.with_name(f".{folder.name}.partial")
    mirror = os.environ.get(MIRROR_VARIABLE)
    opened = _mirror(Path(mirror).expanduser(), listing) if mirror else _download(listing)
    with opened as (source, origin), ThreadPoolExecutor(1 if mirror else _CONNECTIONS) as pool:
        # map() cancels the files that have not started when one fails.
        done = pool.map(lambda file: _store(file, source, origin, staging / file.path), listing.files)
        for _ in tqdm(done, desc=listing.name, total=len(listing.files), unit="file", disable=None):
            pass
    _drop_unlisted(listing, staging)
    staging.replace(folder)


def _store(file: ListedFile, source: Source, origin: str, path: Path) -> None:
    if path.is_file() and _matches(file, path):
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as output:
        for chunk in source(file):
            output.write(chunk)
            if output.tell() > file.size:
                break
    if not _matches(file, path):
        path.unlink()
        raise GatewrightError(
            f"{file.path} from {origin} does not match its pinned checksum ({file.size} bytes, SHA-256 "
            f"{file.sha256}). The copy is damaged or has changed: try again, or set {MIRROR_VARIABLE} to "
            "a folder with a good one."
        )


def _matches(file: ListedFile, path: Path) -> bool:
    with path.open("rb") as stream:
        digest = hashlib.file_digest(stream, "sha256").hexdigest()
    return (path.stat().st_size, digest) == (file.size, file.sha256)


def _drop_unlisted(listing: Listing, staging: Path) -> None:
    """An interrupted fetch of an earlier listing may have left other files."""
    listed = {staging / file.path for file in listing.files}
    for path in list(staging.rglob("*")):
        if path.is_file() and path not in listed:
            path.unlink()


@contextmanager
def _mirror(mirror: Path, listing: Listing) -> Iterator[tuple[Source, str]]:
    path = mirror / f"{listing.name}.zip"
    remedy = f"Put a whole {path.name} there, or unset {MIRROR_VARIABLE} to download the files."

    def read(file: ListedFile) -> Iterator[bytes]:
        try:
            member = archive.open(file.path)
        except KeyError:
            raise GatewrightError(f"{path} lacks {file.path}. {remedy}") from None
        with member:
            while chunk := member.read(_CHUNK_BYTES):
                yield chunk

    if not path.is_file():
        raise GatewrightError(f"{MIRROR_VARIABLE} names {mirror}, which has no {path.name}. {remedy}")
    try:
        with zipfile.ZipFile(path) as archive:
            yield read, str(path)
    except (zipfile.BadZipFile, zlib.error) as error:
        raise GatewrightError(f"{path} is damaged ({error}). {remedy}") from error


@contextmanager
def _download(listing: Listing) -> Iterator[tuple[Source, str]]:
    def read(file: ListedFile) -> Iterator[bytes]:
        address = listing.address(file)
        try:
            with session.get(address, stream=True, timeout=_TIMEOUT_SECONDS) as response:
                response.raise_for_status()
                yield from response.iter_content(_CHUNK_BYTES)
        except requests.RequestException as error:
            raise GatewrightError(
                f"Cannot download {address} ({error}). Run again to resume, or set {MIRROR_VARIABLE} to a "
                f"folder that holds {listing.name}.zip."
            ) from error

    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(pool_maxsize=_CONNECTIONS, max_retries=_RETRY))
        yield read, listing.url
