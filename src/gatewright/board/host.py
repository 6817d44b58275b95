"""Run a build's inputs through the board that holds its bitstream."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from gatewright.board.record import DEVICE, RECORD
from gatewright.board.serial_link import connect
from gatewright.errors import GatewrightError
from gatewright.records import read_record
from gatewright.runtime.host import Host
from gatewright.runtime.samples import read_samples


def run_on_board(
    build: Path, inputs: Path, port: str, timeout: float, reloaded: Path | None = None
) -> NDArray:
    """The outputs, as in the build's outputs.npy. `reloaded` is a folder that `gatewright reload` wrote."""
    if not (build / "board" / RECORD).is_file():
        raise GatewrightError(
            f"{build} has no bitstream. Make one with `gatewright build --device {DEVICE}`."
        )
    if "refused" in (board := read_record(build / "board" / RECORD)):
        raise GatewrightError(f"{build} has no bitstream: {board['refused']}.")
    folder = (reloaded or build / "rtl") / "host"
    if not (folder / "ports.json").is_file():
        raise GatewrightError(f"{folder} is missing. Name the folder that was given to --out.")
    host = Host(folder)
    before, after = (board["frames"].get(side) for side in ("before", "after"))
    if before:
        samples = read_samples(inputs, tuple(before["shape"]), before["bits"])
    else:
        samples = read_samples(inputs, host.arrays["input_blank"].shape[1:])

    with connect(port, board["identity"], timeout) as link:
        # Tables outlive a reset, so an earlier run's weights may still be there.
        if (folder / "tables.npy").exists():
            if link.read_register(0) != read_record(folder / "ports.json")["signature"]:
                raise GatewrightError(f"The weights in {folder} were made for another design.")
            link.write_registers(host.table_writes())
        elif reloaded:
            raise GatewrightError(f"{reloaded} holds no weights. Make it with `gatewright reload`.")
        shown = tqdm(samples, unit="frame", disable=None, leave=False)
        pieces = (host.pack(sample if before else host.encode(sample)).tobytes() for sample in shown)
        frames = link.exchange(pieces, len(samples))
    codes = host.unpack(np.frombuffer(b"".join(frames), np.uint8)).reshape(len(samples), -1)
    return codes.reshape(-1, *after["shape"]) if after else host.decode(codes)
