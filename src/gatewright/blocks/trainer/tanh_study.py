"""One activation unit's RTL, tried on every input code and synthesised."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from gatewright.blocks.trainer import reference
from gatewright.blocks.trainer.hardware import write_tanh_design
from gatewright.blocks.trainer.setting import Setting
from gatewright.blocks.trainer.tanh import RANGE, UNIT_BREAKS, best_pieces, fit_pieces, tail_piece
from gatewright.eda.beats import Beats, pack, unpack
from gatewright.eda.simulate import build_simulator
from gatewright.eda.synthesise import synthesise
from gatewright.errors import GatewrightError
from gatewright.targets.devices import load_device


def measure_tanh(setting: Setting, workdir: Path) -> dict[str, Any]:
    design = write_tanh_design(workdir / "rtl", setting)
    simulator = build_simulator(design, workdir, jobs=1)
    codes = np.arange(-(1 << setting.word_bits - 1), 1 << setting.word_bits - 1)
    beats, expected = Beats(pack(codes[:, None], setting.word_bits)), reference.activate(setting, codes)
    for seed in (1, None):
        run = simulator.run({"s_axis": beats}, {"m_axis": len(codes)}, stall_seed=seed)
        outputs = unpack(run.streams["m_axis"].data, 1, setting.fraction_bits + 2, signed=True)[:, 0]
        for code in codes[outputs != expected][:1]:
            raise GatewrightError(f"The trainer's tanh differs from its model for the input code {code}.")
    synthesis = synthesise(design, load_device("5csema5"), workdir, jobs=1, timing=False)
    x = codes / (1 << setting.fraction_bits)
    error = outputs / (1 << setting.fraction_bits) - np.tanh(x)
    pieces = []
    if setting.activation == "five_pieces":
        for piece in best_pieces(5):
            inside = (piece.start <= np.abs(x)) & (np.abs(x) < piece.end)
            pieces.append({"breaks": "best", **piece._asdict(), "rtl_error": np.abs(error[inside]).max()})
        unit = [*fit_pieces(UNIT_BREAKS), tail_piece(RANGE)]
        pieces += [{"breaks": "unit intervals", **piece._asdict()} for piece in unit]
    shown = np.abs(error[(x >= 0) & (x < 2 * RANGE)]).reshape(512, -1).max(axis=1)
    return {
        "activation": setting.activation,
        "codes": len(codes),
        "max_error": np.abs(error).max(),
        "rms_error": np.sqrt(np.mean(error[np.abs(x) < RANGE] ** 2)),
        "pieces": [piece | {"end": None} if piece["end"] == np.inf else piece for piece in pieces],
        "envelope": shown.tolist(),
        "synthesis": synthesis.model_dump(),
    }
