"""Proofs by induction of rtl/common's FIFO, clock crossing and delay."""

from pathlib import Path

import pytest

from gatewright.eda.proof import prove
from gatewright.errors import GatewrightError
from gatewright.hdl.sources import library_files

HERE = Path(__file__).parent
QUEUE = ("no stray word", "words leave in order, unchanged", "an offer stays")
STATEMENTS = {
    "gw_fifo": {
        "promises_o": QUEUE,
        "timing_o": ("a word is offered after two cycles", "ready while there is room"),
        "lemmas_o": ("the positions", "where the marked word lies"),
    },
    "gw_crossing": {
        "promises_o": QUEUE,
        "idle_o": ("idle while empty",),
        "lemmas_o": ("the positions", "the Gray codes", "where the marked word lies"),
    },
    "gw_delay": {
        "promises_o": ("a word leaves on time", "zeros after reset"),
        "lemmas_o": ("where the marked word lies", "where the zeros lie"),
    },
}


def prove_module(module, parameters, folder, edit=lambda text: text):
    files = [HERE / "gw_queue_model.sv", HERE / f"{module}_proof.sv"]
    for name, text in library_files([module]).items():
        files.append(folder / name)
        files[-1].write_text(edit(text))
    prove(f"{module}_proof", files, STATEMENTS[module], parameters, free_clocks=module == "gw_crossing")


@pytest.mark.parametrize(
    ("module", "parameters"),
    [
        *(("gw_fifo", {"DEPTH": depth}) for depth in (2, 5, 8)),
        *(("gw_fifo", {"DEPTH": depth, "LATE_READY": 1}) for depth in (4, 8)),
        *(("gw_crossing", {"DEPTH": depth}) for depth in (1, 2, 8)),
        ("gw_delay", {"CYCLES": 1}),
        ("gw_delay", {"CYCLES": 4, "RESET": 1}),
    ],
    ids=str,
)
def test_the_contract_holds_on_every_cycle(module, parameters, tmp_path):
    try:
        prove_module(module, parameters, tmp_path)
    except GatewrightError as error:
        pytest.fail(str(error))


@pytest.mark.parametrize(
    ("module", "right", "wrong", "broken"),
    [
        ("gw_fifo", "s_ready_o <= pop || head_next != tail_next", "s_ready_o <= 1'b1", "there is room"),
        ("gw_fifo", "stored_q && (!m_valid_o || m_ready_i)", "stored_q", "an offer stays"),
        ("gw_crossing", "gray(position_t'(DEPTH))", "position_t'(DEPTH)", "the positions"),
        ("gw_crossing", "@(posedge m_clk) begin", "@(posedge s_clk) begin", "an offer stays"),
        ("gw_delay", "else if (en_i)", "else", "leaves on time"),
    ],
)
def test_a_broken_module_fails_its_proof(module, right, wrong, broken, tmp_path):
    with pytest.raises(GatewrightError, match=f"fails on: .*{broken}"):
        prove_module(module, {}, tmp_path, lambda text: text.replace(right, wrong))
