"""Telling whether a data set has changed, by its content, without reading all of it on every run."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from gatewright.errors import GatewrightError
from gatewright.files import digest, file_digest
from gatewright.paths import cache_dir
from gatewright.records import read_record, write_record

# A file this young could change again within one tick of a coarse file system's clock.
_SETTLED_NS = 3 * 10**9


def file_digests(data_set: Path, files: Iterable[Path]) -> list[str]:
    """Each file's checksum. It is remembered until the file's ctime changes, which no tool can set back."""
    store = cache_dir() / "digests" / f"{digest(os.fsencode(data_set.absolute()))}.json"
    known: dict[str, str] = {}
    with suppress(OSError, ValueError, GatewrightError):
        known = read_record(store)
    settled, checksums, now = {}, [], time.time_ns()
    for file in files:
        status = file.stat()
        key = f"{status.st_dev} {status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        checksums.append(known.get(key) or file_digest(file))
        if now - status.st_ctime_ns > _SETTLED_NS:
            settled[key] = checksums[-1]
    if settled != known:
        with suppress(OSError):  # without a cache, the next run only takes longer
            write_record(store, settled)
    return checksums
