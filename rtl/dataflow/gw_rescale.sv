// SPDX-License-Identifier: Apache-2.0
// y_o[l] = clamp((gain * x_i[l] + bias) >> SHIFT, low, high), complemented where the channel is falling.
// Valid beats cycle through ROWS rows of LANES channels. It never stalls, and takes LATENCY cycles.
//
// A channel has PIECES lines, the second for x >= knee. With TIE_BITS > 0, a result whose first TIE_BITS
// fraction bits are zero is a tie, and steps down if its lowest bit equals `odd`: rounding half to even.
// Gains multiply in DSPs or, with DOT_LATENCY > 0, in gw_dot_lut, whose excess the bias takes out.
// With X_PIECE_BITS > 0 the DSPs make partial products, and a second cycle adds them.
// With GAIN_BITS = 1 every gain is 1. With BLOCK the channels lie in block RAM.
// PROMPT_DELAYS resets the delay lines, which keeps them in flip-flops: shift registers in LUTs answer late.
// It also adds such a flip-flop after gw_dot_lut, whose low bits only shift.
(* keep_hierarchy *)
module gw_rescale
  import gw_dataflow_pkg::*;
#(
  parameter int LANES = 2,
  parameter int ROWS = 3,
  parameter int X_BITS = 10,
  parameter int Y_BITS = 4,
  parameter int PIECES = 2,
  parameter int GAIN_BITS = 8,  // with a sign bit, which is zero
  parameter int SUM_BITS = 19,
  parameter int SHIFT = 10,
  parameter int TIE_BITS = 3,
  parameter int CHAIN_ROWS = 6,
  parameter int LEVELS_PER_CYCLE = 3,
  parameter int DOT_LATENCY = 0,
  parameter int X_PIECE_BITS = 0,
  parameter bit BLOCK = 0,
  parameter bit PROMPT_DELAYS = 0,
  parameter int LATENCY = 5,
  localparam int CHANNEL_BITS = PIECES * (GAIN_BITS + SUM_BITS + 2 * Y_BITS) + X_BITS + 2,
  parameter logic [ROWS*LANES*CHANNEL_BITS-1:0] CHANNELS = 0
) (
  input logic clk,
  input logic rst_n,
  input logic valid_i,
  input logic [LANES-1:0][X_BITS-1:0] x_i,
  output logic [LANES-1:0][Y_BITS-1:0] y_o
);
  localparam int LUT_CYCLES = DOT_LATENCY + int'(PROMPT_DELAYS);
  localparam int PRODUCT_CYCLES = GAIN_BITS == 1 ? 0 : DOT_LATENCY > 0 ? LUT_CYCLES : X_PIECE_BITS > 0 ? 2 : 1;
  localparam int WHOLE_BITS = SUM_BITS - SHIFT;
  // Block RAM answers too late in the cycle for a multiplier to follow.
  localparam int CHOICE_CYCLES = int'(PIECES > 1 || BLOCK);

  if (LATENCY != CHOICE_CYCLES + PRODUCT_CYCLES + 3) begin : g_bad_latency
    $error("gw_rescale: LATENCY must be 3 + the cycles of the choice and of the multiplier");
  end
  if (WHOLE_BITS <= Y_BITS || TIE_BITS > SHIFT) begin : g_bad_shift
    $error("gw_rescale: SHIFT must hold TIE_BITS, and leave Y_BITS and a sign in SUM_BITS");
  end

  typedef struct packed {
    logic [Y_BITS-1:0] high;
    logic [Y_BITS-1:0] low;
    logic [SUM_BITS-1:0] bias;
    logic [GAIN_BITS-1:0] gain;
  } line_t;

  typedef struct packed {
    logic falling;
    logic odd;
    logic [X_BITS-1:0] knee;
    line_t [PIECES-1:0] lines;
  } channel_t;

  logic [bits_for(64'(ROWS) - 1)-1:0] row;
  channel_t [LANES-1:0] channels;

  // verilator lint_off PINCONNECTEMPTY
  gw_counter #(
    .COUNT(ROWS)
  ) u_row (
    .clk,
    .rst_n,
    .step_i(valid_i),
    .value_o(row),
    .next_o(),
    .last_o()
  );
  // verilator lint_on PINCONNECTEMPTY
  gw_table #(
    .WIDTH(LANES * CHANNEL_BITS),
    .DEPTH(ROWS),
    .BLOCK(BLOCK),
    .CONTENTS(CHANNELS)
  ) u_channels (
    .clk,
    .load_i('0),
    .address_i(row),
    .data_o(channels)
  );

  for (genvar l = 0; l < LANES; l++) begin : g_lane
    logic [X_BITS-1:0] x_q, x;
    line_t line;
    logic [SUM_BITS-1:0] product, bias;
    // verilator lint_off UNUSEDSIGNAL
    logic [SUM_BITS-1:0] sum_q;
    // verilator lint_on UNUSEDSIGNAL
    logic [Y_BITS-1:0] low, high, clamped;
    logic signed [WHOLE_BITS-1:0] whole;
    logic falling, odd, tie;

    always_ff @(posedge clk) x_q <= x_i[l];

    gw_delay #(
      .WIDTH(X_BITS + $bits(line_t)),
      .CYCLES(CHOICE_CYCLES)
    ) u_piece (
      .clk,
      .rst_n,
      .data_i({x_q, x_q >= channels[l].knee ? channels[l].lines[PIECES-1] : channels[l].lines[0]}),
      .data_o({x, line})
    );
    gw_delay #(
      .WIDTH(SUM_BITS),
      .CYCLES(PRODUCT_CYCLES),
      .RESET(PROMPT_DELAYS)
    ) u_bias (
      .clk,
      .rst_n,
      .data_i(line.bias),
      .data_o(bias)
    );
    gw_delay #(
      .WIDTH(2 * Y_BITS),
      .CYCLES(PRODUCT_CYCLES + 1),
      .RESET(PROMPT_DELAYS)
    ) u_limits (
      .clk,
      .rst_n,
      .data_i({line.low, line.high}),
      .data_o({low, high})
    );
    gw_delay #(
      .WIDTH(2),
      .CYCLES(LATENCY - 2),
      .RESET(PROMPT_DELAYS)
    ) u_flags (
      .clk,
      .rst_n,
      .data_i({channels[l].falling, channels[l].odd}),
      .data_o({falling, odd})
    );

    if (GAIN_BITS == 1) begin : g_unit
      assign product = SUM_BITS'(x);
    end else if (X_PIECE_BITS > 0) begin : g_long
      gw_long_multiply #(
        .A_BITS(X_BITS),
        .B_BITS(GAIN_BITS - 1),
        .A_PIECE_BITS(X_PIECE_BITS),
        .BITS(SUM_BITS)
      ) u_multiply (
        .clk,
        .a_i(x),
        .b_i(line.gain[GAIN_BITS-2:0]),
        .product_o(product)
      );
    end else if (DOT_LATENCY == 0) begin : g_dsp
      always_ff @(posedge clk) product <= SUM_BITS'(x) * SUM_BITS'(line.gain[GAIN_BITS-2:0]);
    end else begin : g_lut
      logic [SUM_BITS-1:0] dot;

      gw_dot_lut #(
        .TERMS(1),
        .X_BITS(X_BITS),
        .W_BITS(GAIN_BITS),
        .UNIT_TOP(GAIN_BITS % 2 == 1),
        .CHAIN_ROWS(CHAIN_ROWS),
        .SUM_BITS(SUM_BITS),
        .LEVELS_PER_CYCLE(LEVELS_PER_CYCLE),
        .LATENCY(DOT_LATENCY)
      ) u_dot (
        .clk,
        .x_i(x),
        .w_i(line.gain),
        .sum_o(dot)
      );
      gw_delay #(
        .WIDTH(SUM_BITS),
        .CYCLES(int'(PROMPT_DELAYS)),
        .RESET(1)
      ) u_product (
        .clk,
        .rst_n,
        .data_i(dot),
        .data_o(product)
      );
    end

    always_ff @(posedge clk) sum_q <= product + bias;

    assign whole = signed'(sum_q[SUM_BITS-1:SHIFT]);
    if (TIE_BITS > 0) begin : g_ties
      assign tie = sum_q[SHIFT-1-:TIE_BITS] == '0 && whole[0] == odd;
    end else begin : g_no_ties
      assign tie = 1'b0;
    end

    always_comb begin
      if (whole[WHOLE_BITS-1]) clamped = low;
      else if (whole >> Y_BITS != '0 || Y_BITS'(whole) > high) clamped = high;
      else if (Y_BITS'(whole) <= low) clamped = low;
      else clamped = odd ? Y_BITS'(whole) & ~Y_BITS'(tie) : Y_BITS'(whole) - Y_BITS'(tie);
    end

    always_ff @(posedge clk) y_o[l] <= clamped ^ {Y_BITS{falling}};
  end
endmodule
