// SPDX-License-Identifier: Apache-2.0
// y_o[l] = how many of its channel's 2**Y_BITS - 1 ascending thresholds x_i[l] reaches, complemented where
// the channel is FALLING. Valid beats cycle through ROWS rows of LANES channels.
// A binary search finds one bit a cycle. It never stalls, and takes Y_BITS + 1 cycles, and one more for
// each step in block RAM if that answers too late for a comparison to follow (LATE_BLOCKS).
// With PAUSE, a register also parts each comparison from the next table, which adds Y_BITS cycles.
//
// THRESHOLDS holds, for each lane and then each step s of the search, the table [row][bits found so far].
// Steps from FIRST_BLOCK_STEP on keep theirs in block RAM. Writable tables are LOAD_STRIDE words apart.
(* keep_hierarchy *)
module gw_threshold
  import gw_dataflow_pkg::*;
#(
  parameter int LANES = 2,
  parameter int ROWS = 3,
  parameter int X_BITS = 8,
  parameter int Y_BITS = 2,
  parameter int FIRST_BLOCK_STEP = Y_BITS,
  parameter bit LATE_BLOCKS = 0,
  parameter bit PAUSE = 0,
  parameter int THRESHOLDS_BASE = -1,
  parameter int LOAD_STRIDE = 0,
  parameter int FALLING_BASE = -1,
  parameter logic [LANES-1:0][ROWS*(2**Y_BITS-1)*X_BITS-1:0] THRESHOLDS = 0,
  parameter logic [ROWS*LANES-1:0] FALLING = 0
) (
  input logic clk,
  input logic rst_n,
  input load_t load_i,
  input logic valid_i,
  input logic [LANES-1:0][X_BITS-1:0] x_i,
  output logic [LANES-1:0][Y_BITS-1:0] y_o
);
  localparam int ROW_BITS = bits_for(64'(ROWS) - 1);

  for (genvar s = 0; s < Y_BITS; s++) begin : g_step
    localparam int DEPTH = ROWS * 2 ** s;
    localparam int ADDRESS_BITS = bits_for(64'(DEPTH) - 1);
    localparam int WAIT = int'(LATE_BLOCKS && s >= FIRST_BLOCK_STEP);
    logic [ROW_BITS-1:0] row, waited_row, next_row;
    logic [LANES-1:0][X_BITS-1:0] x_q, x;
    // verilator lint_off UNUSEDSIGNAL
    logic [LANES-1:0][X_BITS-1:0] next_x;
    // verilator lint_on UNUSEDSIGNAL

    gw_delay #(
      .WIDTH($bits({row, x})),
      .CYCLES(WAIT)
    ) u_wait (
      .clk,
      .rst_n,
      .data_i({row, x_q}),
      .data_o({waited_row, x})
    );
    // The reset keeps these registers from joining their neighbours in a slow shift register.
    gw_delay #(
      .WIDTH($bits({row, x})),
      .CYCLES(int'(PAUSE)),
      .RESET(1)
    ) u_pause (
      .clk,
      .rst_n,
      .data_i({waited_row, x}),
      .data_o({next_row, next_x})
    );

    if (s == 0) begin : g_first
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
      always_ff @(posedge clk) x_q <= x_i;
    end else begin : g_later
      always_ff @(posedge clk) begin
        row <= g_step[s-1].next_row;
        x_q <= g_step[s-1].next_x;
      end
    end

    for (genvar l = 0; l < LANES; l++) begin : g_lane
      logic [Y_BITS-1:0] known, waited_known, known_q, compared, found;
      logic [X_BITS-1:0] stored, threshold;

      if (s == 0) begin : g_nothing
        assign known = '0;
      end else begin : g_previous
        assign known = g_step[s-1].g_lane[l].found;
      end

      gw_table #(
        .WIDTH(X_BITS),
        .DEPTH(DEPTH),
        .BLOCK(s >= FIRST_BLOCK_STEP),
        .LOAD_BASE(THRESHOLDS_BASE + (l * Y_BITS + s) * LOAD_STRIDE),
        .CONTENTS(THRESHOLDS[l][(DEPTH-ROWS)*X_BITS+:DEPTH*X_BITS])
      ) u_thresholds (
        .clk,
        .load_i,
        .address_i(ADDRESS_BITS'((32'(row) << s) | 32'(known))),
        .data_o(stored)
      );
      gw_delay #(
        .WIDTH(Y_BITS + X_BITS),
        .CYCLES(WAIT)
      ) u_wait (
        .clk,
        .rst_n,
        .data_i({known, stored}),
        .data_o({waited_known, threshold})
      );

      always_ff @(posedge clk) known_q <= waited_known;
      // The borrow of a subtraction: one LUT a bit on a carry chain.
      assign compared = Y_BITS'({known_q, !1'(({1'b0, x[l]} -{1'b0, threshold}) >> X_BITS)});

      gw_delay #(
        .WIDTH(Y_BITS),
        .CYCLES(int'(PAUSE))
      ) u_pause (
        .clk,
        .rst_n,
        .data_i(compared),
        .data_o(found)
      );
    end
  end

  logic [LANES-1:0] falling;

  gw_table #(
    .WIDTH(LANES),
    .DEPTH(ROWS),
    .LOAD_BASE(FALLING_BASE),
    .CONTENTS(FALLING)
  ) u_falling (
    .clk,
    .load_i,
    .address_i(g_step[Y_BITS-1].next_row),
    .data_o(falling)
  );

  for (genvar l = 0; l < LANES; l++) begin : g_result
    always_ff @(posedge clk) y_o[l] <= g_step[Y_BITS-1].g_lane[l].found ^ {Y_BITS{falling[l]}};
  end
endmodule
