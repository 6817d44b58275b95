// SPDX-License-Identifier: Apache-2.0
// gw_trainer_tanh between two streams, a value a cycle. The whole pipeline waits while its output does.
module gw_trainer_tanh_stream
  import gw_trainer_pkg::*;
#(
  parameter int WORD = 18,
  parameter int FRACTION = 14,
  parameter bit SLOPED = 1,
  parameter int SEGMENT_BITS = 6,
  parameter int TAIL = 16379
) (
  input logic clk,
  input logic rst_n,
  input logic [WORD-1:0] s_axis_tdata,
  input logic s_axis_tvalid,
  output logic s_axis_tready,
  output logic [FRACTION+1:0] m_axis_tdata,
  output logic m_axis_tvalid,
  input logic m_axis_tready
);
  localparam int LATENCY = tanh_latency(SLOPED);

  assign s_axis_tready = m_axis_tready || !m_axis_tvalid;

  gw_delay #(
    .CYCLES(LATENCY),
    .RESET(1)
  ) u_valid (
    .clk,
    .rst_n,
    .en_i(s_axis_tready),
    .data_i(s_axis_tvalid),
    .data_o(m_axis_tvalid)
  );

  gw_trainer_tanh #(
    .WORD(WORD),
    .FRACTION(FRACTION),
    .SLOPED(SLOPED),
    .SEGMENT_BITS(SEGMENT_BITS),
    .TAIL(TAIL)
  ) u_tanh (
    .clk,
    .step_i({LATENCY{s_axis_tready}}),
    .x_i(s_axis_tdata),
    .y_o(m_axis_tdata)
  );
endmodule
