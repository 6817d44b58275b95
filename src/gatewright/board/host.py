"""Run a build's inputs through the board that holds its bitstream."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from gatewright.board.record import DEVICE, RECORD, Board
from gatewright.board.serial_link import connect
from gatewright.errors import GatewrightError
from gatewright.records import read_record
from gatewright.runtime.host import Host
from gatewright.runtime.samples import host_samples, raw_codes


def run_on_board(
    build: Path, inputs: Path, port: str, timeout: float, reloaded: Path | None = None
) -> NDArray:
    """The outputs, as in the build's outputs.npy. `reloaded` is a folder that `gatewright reload` wrote."""
    if not (build / "board" / RECORD).is_file():
        raise GatewrightError(
            f"{build} has no bitstream. Make one with `gatewright build --device {DEVICE}`."
        )
    with _reading(build / "board"):
        board = Board.of(build)
    if board.refused:
        raise GatewrightError(f"{build} has no bitstream: {board.refused}.")
    folder = (reloaded or build / "rtl") / "host"
    with _reading(folder):
        host, ports = Host(folder), read_record(folder / "ports.json")
        weights = host.table_writes() if (folder / "tables.npy").exists() else None
    if reloaded and weights is None:
        raise GatewrightError(f"{reloaded} holds no weights. Make it with `gatewright reload`.")
    before, after = board.frames.get("before"), board.frames.get("after")
    samples = None if before else host_samples(host, inputs)
    codes = raw_codes(before, inputs) if before else host.encode(samples)

    with connect(port, board.identity, timeout) as link:
        # Tables outlive a reset, so an earlier run's weights may still be there.
        if weights is not None:
            if link.read_register(0) != ports["signature"]:
                raise GatewrightError(f"The weights in {folder} were made for another design.")
            link.write_registers(weights)
        shown = tqdm(codes, unit="frame", disable=None, leave=False)
        frames = link.exchange((host.pack(frame).tobytes() for frame in shown), len(codes))
    results = host.unpack(np.frombuffer(b"".join(frames), np.uint8)).reshape(len(codes), -1)
    return results.reshape(-1, *after.shape) if after else host.decode(results, samples)


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, EOFError, BadZipFile):
        raise GatewrightError(
            f"{folder} is missing or damaged. Name the folder that was given to --out, or make it again."
        ) from None
