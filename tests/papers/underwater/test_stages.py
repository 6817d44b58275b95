from fractions import Fraction
from math import floor
from pathlib import Path

import numpy as np
import pytest

from gatewright.design import Design, Stream
from gatewright.eda.beats import Beats, pack, unpack
from gatewright.eda.simulate import build_simulator
from gatewright.errors import GatewrightError
from gatewright.hdl.sources import write_sources
from gatewright.loading import load_function
from gatewright.papers.underwater.stages import hazard_flag, tiler
from gatewright.underwater.reference import flag_labels, tile_frames

# The stage, with a consumer that rests after each beat so as to take at most one in PACE cycles.
TOP = """
module top (
    input logic clk, rst_n, in_tvalid, out_tready,
    output logic in_tready, out_tvalid,
    input logic [{in_bits}-1:0] in_tdata,
    output logic [{out_bits}-1:0] out_tdata
);
  int rest;
  logic valid;
  assign out_tvalid = valid && rest == 0;
  always_ff @(posedge clk) rest <= !rst_n ? 0 : out_tvalid && out_tready ? {pace} - 1 : rest - int'(rest > 0);
  {module} #({parameters}) stage (
      .clk, .rst_n, .s_axis_tdata(in_tdata), .s_axis_tvalid(in_tvalid), .s_axis_tready(in_tready),
      .m_axis_tdata(out_tdata), .m_axis_tvalid(valid), .m_axis_tready(out_tready && rest == 0)
  );
endmodule
"""


def build(stage, folder, pace=1):
    in_bits, out_bits = (stage[side]["bits"] * stage[side]["lanes"] for side in ("input", "output"))
    parameters = ", ".join(f".{name}({value})" for name, value in stage["parameters"].items())
    text = TOP.format(
        module=stage["module"], parameters=parameters, in_bits=in_bits, out_bits=out_bits, pace=pace
    )
    files = {Path(file).name: Path(file).read_text() for file in stage["files"]} | {"top.sv": text}
    streams = {"sources": [Stream(name="in", bits=in_bits)], "sinks": [Stream(name="out", bits=out_bits)]}
    return build_simulator(
        write_sources(Design(folder=folder, top="top", **streams), extra=files),
        folder / "sim",
        optimise=False,
    )


def check(simulator, stage, frames, stall_seed):
    """Compare the stage with its reference, and return the cycle of each output beat."""
    source, sink = stage["input"], stage["output"]
    parameters = {name.lower(): value for name, value in stage["parameters"].items()}
    expected = load_function(stage["reference"])(frames, **parameters)
    assert list(expected.shape[1:]) == sink["shape"]
    beats = Beats(pack(frames.reshape(-1, source["lanes"]), source["bits"]))
    run = simulator.run({"in": beats}, {"out": expected.size // sink["lanes"]}, stall_seed=stall_seed)
    found = unpack(run.streams["out"].data, sink["lanes"], sink["bits"])
    np.testing.assert_array_equal(found.reshape(expected.shape), expected)
    return run.streams["out"].cycle


def raster(width, height, cell, lanes, queued=False):
    return tiler({"width": width, "height": height, "cell": cell, "pixels_per_beat": lanes}, queued)


def test_references_follow_their_definitions():
    frames = np.random.default_rng(0).integers(256, size=(2, 8, 12, 3), dtype=np.uint8)
    for (n, tile, y, x, c), value in np.ndenumerate(tile_frames(frames, grid=2, cell=2)):
        top, left = 4 * (tile // 2) + 2 * y, 6 * (tile % 2) + 2 * x
        mean = Fraction(int(frames[n, top : top + 2, left : left + 2, c].sum()), 4)
        assert value == floor(mean + Fraction(1, 2))
    assert flag_labels(np.arange(4), safe_labels=0b101).tolist() == [[0, 0], [1, 1], [2, 0], [3, 1]]


@pytest.mark.parametrize(
    ("width", "height", "cell", "lanes", "pace", "queued"),
    [
        (72, 480, 6, 4, 1, False),
        (60, 40, 5, 3, 40, False),
        (160, 120, 2, 2, 3, True),
        (32, 144, 4, 4, 3, False),
        (8, 8, 1, 1, 2, False),
        (8, 8, 1, 1, 1, True),
    ],
)
def test_tiler_matches_its_reference_under_stalls(tmp_path, width, height, cell, lanes, pace, queued):
    stage = raster(width, height, cell, lanes, queued)
    frames = np.random.default_rng(0).integers(256, size=(5, height, width, 3), dtype=np.uint8)
    frames[1], frames[2] = 255, frames[2] | 0xFC  # The largest sums, where the division is least exact.
    simulator = build(stage, tmp_path, pace)
    for stall_seed in (None, 1, 2):
        check(simulator, stage, frames, stall_seed)


def test_an_even_consumer_never_stalls_a_1080p_raster(tmp_path):
    stage = raster(1920, 1080, 6, 4)
    frames = np.random.default_rng(0).integers(256, size=(2, 1080, 1920, 3), dtype=np.uint8)
    # A consumer with no slack at all: 9 cycles for each 36 raster pixels.
    simulator = build(stage, tmp_path, pace=9)
    cycle = check(simulator, stage, frames, None).reshape(8, 4, -1)
    # The first tile of a band ends as its last raster row arrives, so a stall would delay the next band's.
    assert set(np.diff(cycle[:, 0, -1])) == {1920 * 1080 // 4 // 4}
    assert cycle[0, 0, -1] < 1920 * 1080 // 4 // 4 + 80 * 9


def test_hazard_flag_matches_its_reference_under_stalls(tmp_path):
    stage = hazard_flag()
    simulator = build(stage, tmp_path)
    labels = np.random.default_rng(0).integers(4, size=(8, 16))
    assert set(np.diff(check(simulator, stage, labels, None))) == {1}
    check(simulator, stage, labels, 1)


def test_a_raster_that_does_not_divide_is_refused(tmp_path):
    with pytest.raises(GatewrightError, match=r"1920x1080 raster cannot be cut .* multiples of 28"):
        raster(1920, 1080, 7, 4)
    stage = raster(48, 48, 6, 4)
    stage["parameters"]["HEIGHT"] = 50
    with pytest.raises(GatewrightError, match="WIDTH and HEIGHT must be multiples"):
        build(stage, tmp_path)
