// SPDX-License-Identifier: Apache-2.0
// One unit's instructions, in order. The oldest starts, with a pulse of start_o, once every unit has finished as
// many as it names. body_o holds from before start_o until done_i.
module gw_engine_queue
  import gw_engine_pkg::*;
#(
  parameter int WIDTH = 8
) (
  input logic clk,
  input logic rst_n,
  input logic s_valid_i,
  output logic s_ready_o,
  input after_t s_after_i,
  input logic [WIDTH-1:0] s_body_i,
  input logic [UNITS-1:0][15:0] finished_i,
  output logic start_o,
  output logic busy_o,
  output logic [WIDTH-1:0] body_o,
  input logic done_i
);
  logic [UNITS-1:0][15:0] after;
  logic waiting, may_start;

  gw_fifo #(
    .WIDTH(WIDTH + $bits(after_t)),
    .DEPTH(32)
  ) u_fifo (
    .clk,
    .rst_n,
    .s_valid_i,
    .s_ready_o,
    .s_data_i({s_after_i, s_body_i}),
    .m_valid_o(waiting),
    .m_ready_i(done_i),
    .m_data_o({after, body_o})
  );

  always_comb begin
    may_start = waiting && !busy_o;
    for (int unit = 0; unit < UNITS; unit++) may_start &= finished_i[unit] >= after[unit];
  end

  always_ff @(posedge clk) begin
    start_o <= rst_n && may_start;
    busy_o <= rst_n && (may_start || (busy_o && !done_i));
  end
endmodule
