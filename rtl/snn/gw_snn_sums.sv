// SPDX-License-Identifier: Apache-2.0
// Each neuron's summed input of this time step, a row of LANES at a time. Sums wrap, so their order is free.
// add_i announces products_i, which follow a cycle later. take_i gives sum_o two cycles later, and with
// clear_i zeroes the whole row after it. The two are never asked for together.
module gw_snn_sums
  import gw_snn_pkg::*;
#(
  parameter int ROWS = 4,
  localparam int ROW_BITS = $clog2(ROWS)
) (
  input logic clk,
  input logic rst_n,
  input logic enable_i,
  // verilator lint_off UNUSEDSIGNAL
  input write_t write_i,
  // verilator lint_on UNUSEDSIGNAL
  input logic add_i,
  input logic [ROW_BITS-1:0] row_i,
  input sum_t products_i[LANES],
  input logic take_i,
  input logic clear_i,
  input logic [ROW_BITS+LANE_BITS-1:0] index_i,
  output sum_t sum_o,
  output logic busy_o
);
  logic [ROW_BITS-1:0] row, row_q;
  logic [LANE_BITS-1:0] lane_q;
  logic load, add_q, take_q, store_q;
  sum_t sums_q[LANES];

  assign load = write_i.valid && write_i.target == TO_SUMS;
  assign row = take_i ? index_i[LANE_BITS+:ROW_BITS] : load ? write_i.address[ROW_BITS-1:0] : row_i;
  assign busy_o = store_q;

  for (genvar lane = 0; lane < LANES; lane++) begin : g_lane
    (* ram_style = "distributed" *) sum_t sums[ROWS];
    sum_t total;

    assign total = add_q ? sums_q[lane] + products_i[lane] : '0;

    always_ff @(posedge clk) begin
      if (store_q) sums[row_q] <= total;
      // The row that is being written is passed on, so that one row can be added to in every cycle.
      if (add_i || take_i) sums_q[lane] <= store_q && row == row_q ? total : sums[row];
    end
  end

  always_ff @(posedge clk) begin
    if (enable_i) begin
      add_q <= add_i;
      take_q <= take_i;
      store_q <= add_i || load || (take_i && clear_i);
      row_q <= row;
      lane_q <= index_i[LANE_BITS-1:0];
      if (take_q) sum_o <= sums_q[lane_q];
    end
    if (!rst_n) store_q <= 1'b0;
  end
endmodule
