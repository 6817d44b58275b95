// SPDX-License-Identifier: Apache-2.0
// y_o[l] = its channel's entry for x_i[l], one cycle later: any function of a narrow input, from
// block RAM (BLOCK) or LUTs. Valid beats cycle through ROWS rows of LANES channels.
// ENTRIES holds [lane][row][x].
(* keep_hierarchy *)
module gw_lookup
  import gw_dataflow_pkg::*;
#(
  parameter int LANES = 2,
  parameter int ROWS = 3,
  parameter int X_BITS = 3,
  parameter int Y_BITS = 4,
  parameter bit BLOCK = 0,
  parameter logic [LANES-1:0][ROWS*2**X_BITS*Y_BITS-1:0] ENTRIES = 0
) (
  input logic clk,
  input logic rst_n,
  input logic valid_i,
  input logic [LANES-1:0][X_BITS-1:0] x_i,
  output logic [LANES-1:0][Y_BITS-1:0] y_o
);
  localparam int DEPTH = ROWS * 2 ** X_BITS;

  logic [bits_for(64'(ROWS) - 1)-1:0] row;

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

  for (genvar l = 0; l < LANES; l++) begin : g_lane
    gw_table #(
      .WIDTH(Y_BITS),
      .DEPTH(DEPTH),
      .BLOCK(BLOCK),
      .CONTENTS(ENTRIES[l])
    ) u_entries (
      .clk,
      .load_i('0),
      .address_i($clog2(DEPTH)'({row, x_i[l]})),
      .data_o(y_o[l])
    );
  end
endmodule
