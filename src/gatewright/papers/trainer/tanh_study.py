"""One activation unit's RTL, tried on every input code and synthesised."""

import math
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from gatewright.blocks.trainer import reference
from gatewright.blocks.trainer.design import write_tanh_design
from gatewright.blocks.trainer.setting import Setting
from gatewright.blocks.trainer.tanh import RANGE, Piece, best_pieces, fit_pieces, tail_piece
from gatewright.eda.beats import Beats, pack, unpack
from gatewright.eda.simulate import build_simulator
from gatewright.eda.synthesise import synthesise
from gatewright.eda.verify import require_equal, verify
from gatewright.papers.trainer.records import TanhUnit
from gatewright.targets.devices import load_device

_UNIT_BREAKS = (0.0, 1.0, 2.0, 3.0, 4.0)
"""The paper's intervals. Its fifth piece is the constant beyond them."""
_ENVELOPE_POINTS = 512


def write_tanh(build: dict[str, Any], record: Path) -> None:
    with tempfile.TemporaryDirectory() as workdir:
        measure_tanh(Setting(**build), Path(workdir)).save(record)


def measure_tanh(setting: Setting, workdir: Path) -> TanhUnit:
    design = write_tanh_design(workdir / "rtl", setting)
    simulator = build_simulator(design, workdir, jobs=1)
    codes = np.arange(2**setting.word_bits) - 2 ** (setting.word_bits - 1)
    beats, expected = Beats(pack(codes[:, None], setting.word_bits)), reference.activate(setting, codes)

    def check(stall_seed: int | None) -> None:
        run = simulator.run({"s_axis": beats}, {"m_axis": len(codes)}, stall_seed=stall_seed)
        outputs = unpack(run.streams["m_axis"].data, 1, setting.fraction_bits + 2, signed=True)
        require_equal(outputs[:, 0], expected, "tanh", ["beat"])

    verify(check)
    x = codes / 2**setting.fraction_bits
    error = np.abs(expected / 2**setting.fraction_bits - np.tanh(x))
    pieces = []
    if setting.activation == "five_pieces":
        for piece in best_pieces(5):
            inside = (piece.start <= np.abs(x)) & (np.abs(x) < piece.end)
            pieces.append(_row("best", piece) | {"rtl_error": error[inside].max()})
        pieces += [_row("unit intervals", piece) for piece in [*fit_pieces(_UNIT_BREAKS), tail_piece(RANGE)]]
    return TanhUnit(
        activation=setting.activation,
        codes=len(codes),
        max_error=error.max(),
        rms_error=np.sqrt(np.mean(error[np.abs(x) < RANGE] ** 2)),
        pieces=pieces,
        envelope=error[(x >= 0) & (x < 2 * RANGE)].reshape(_ENVELOPE_POINTS, -1).max(axis=1).tolist(),
        synthesis=synthesise(design, load_device("5csema5"), workdir, jobs=1, timing=False),
    )


def _row(breaks: str, piece: Piece) -> dict[str, Any]:
    return {"breaks": breaks, **piece._asdict(), "end": piece.end if math.isfinite(piece.end) else None}
