// SPDX-License-Identifier: Apache-2.0
// One axis of a convolution: for each of COUNT positions, the kernel's taps that lie within the map's SIZE.
// x_o is the first one's place in the map times X_SCALE, w_o its place in the kernel times W_SCALE, and more_o
// how many follow it. step_i moves to the next position, and wrap_o steps the loop outside.
module gw_tap_range #(
  parameter int SIZE = 6,
  parameter int COUNT = 6,
  parameter int KERNEL = 3,
  parameter int STRIDE = 1,
  parameter int PAD = 1,
  parameter int X_SCALE = 2,
  parameter int W_SCALE = 2,
  parameter int X_BITS = 8,
  parameter int W_BITS = 6,
  localparam int TAP_BITS = $clog2(KERNEL + 1)
) (
  input logic clk,
  input logic rst_n,
  input logic step_i,
  output logic wrap_o,
  output logic [X_BITS-1:0] x_o,
  output logic [W_BITS-1:0] w_o,
  output logic [TAP_BITS-1:0] more_o
);
  localparam int LAST = (COUNT - 1) * STRIDE - PAD;
  localparam int SCALES[3] = '{1, X_SCALE, W_SCALE};

  if (PAD >= KERNEL || LAST >= SIZE) begin : g_bad_pad
    $error("gw_tap_range: every position needs a tap within the map");
  end

  // The first tap's place, counted once at each scale so that nothing multiplies.
  // verilator lint_off UNUSEDSIGNAL
  int places[3];
  logic [2:0] wraps;
  // verilator lint_on UNUSEDSIGNAL
  logic is_before, is_beyond;

  for (genvar s = 0; s < 3; s++) begin : g_scale
    localparam int BITS = $clog2((SIZE + KERNEL + STRIDE) * SCALES[s]) + 1;
    logic [BITS-1:0] place;

    gw_loop #(
      .BITS(BITS),
      .FIRST(-PAD * SCALES[s]),
      .STEP(STRIDE * SCALES[s]),
      .LAST(LAST * SCALES[s])
    ) u_loop (
      .clk,
      .rst_n,
      .step_i,
      .value_o(place),
      .wrap_o(wraps[s])
    );
    assign places[s] = int'(signed'(place));
  end

  assign wrap_o = wraps[0];
  assign is_before = PAD > 0 && places[0] < 0;
  assign is_beyond = LAST + KERNEL > SIZE && places[0] > SIZE - KERNEL;
  assign x_o = is_before ? '0 : X_BITS'(places[1]);
  assign w_o = is_before ? W_BITS'(-places[2]) : '0;
  assign more_o = TAP_BITS'((is_beyond ? SIZE - 1 - places[0] : KERNEL - 1) + (is_before ? places[0] : 0));
endmodule
