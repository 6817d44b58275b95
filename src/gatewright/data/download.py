"""Downloading many files from a host that limits how fast it may be asked."""

import logging
import time
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path

import requests
from requests.adapters import Retry
from urllib3.exceptions import InvalidHeader

logger = logging.getLogger(__name__)

_FIRST_GAP_SECONDS, _LONGEST_GAP_SECONDS = 0.25, 4.0
_FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS = 60, 600
_MOST_WAITING_SECONDS = 6 * 3600
_ATTEMPTS = 6
_TIMEOUT_SECONDS = 60
_CHUNK_BYTES = 1 << 16


class Downloader:
    """Asks for one file at a time with a gap between requests, which doubles whenever the host blocks."""

    def __init__(self, session: requests.Session) -> None:
        self._session = session
        self._gap, self._next_request = _FIRST_GAP_SECONDS, 0.0

    def get(self, address: str, path: Path, size: int) -> None:
        """Complete the file at `path`, which may hold its beginning. Raises a RequestException."""
        failures, waited = 0, 0.0
        while True:
            try:
                return self._request(address, path, size)
            except requests.RequestException as error:
                wait = _wait_for_block(error.response, waited)
                if wait is None:
                    failures += 1
                    is_final = error.response is not None and error.response.status_code < 500
                    if is_final or failures == _ATTEMPTS:
                        raise
                    time.sleep(2 ** (failures - 1))
                    continue
                waited += wait
                if waited > _MOST_WAITING_SECONDS:
                    raise
                logger.warning(f"The host limits downloads ({error}). Waiting {wait:.0f} s, then going on.")
                self._gap = min(2 * self._gap, _LONGEST_GAP_SECONDS)
                time.sleep(wait)

    def _request(self, address: str, path: Path, size: int) -> None:
        time.sleep(max(0.0, self._next_request - time.monotonic()))
        self._next_request = time.monotonic() + self._gap
        held = path.stat().st_size if path.exists() else 0
        rest = {"Range": f"bytes={held}-", "Accept-Encoding": "identity"} if 0 < held < size else {}
        with self._session.get(address, headers=rest, stream=True, timeout=_TIMEOUT_SECONDS) as response:
            response.raise_for_status()
            with path.open("ab" if response.status_code == HTTPStatus.PARTIAL_CONTENT else "wb") as output:
                for chunk in response.iter_content(_CHUNK_BYTES):
                    output.write(chunk)
                    if output.tell() > size:
                        break


def _wait_for_block(response: requests.Response | None, waited: float) -> float | None:
    """The seconds to wait if this response is a block: as many as it says, or as many again as so far."""
    if response is None:
        return None
    with suppress(KeyError, InvalidHeader):
        return max(1.0, Retry().parse_retry_after(response.headers["Retry-After"]))
    if response.status_code == HTTPStatus.TOO_MANY_REQUESTS:
        return min(max(waited, _FIRST_WAIT_SECONDS), _LONGEST_WAIT_SECONDS)
    return None
