// SPDX-License-Identifier: Apache-2.0
// The handshakes that give one stream to OUTPUTS readers, each in its own time. It adds no cycle.
module gw_fork #(
  parameter int OUTPUTS = 2
) (
  input logic clk,
  input logic rst_n,
  input logic s_valid_i,
  output logic s_ready_o,
  output logic [OUTPUTS-1:0] m_valid_o,
  input logic [OUTPUTS-1:0] m_ready_i
);
  logic [OUTPUTS-1:0] served_q;

  assign m_valid_o = {OUTPUTS{s_valid_i}} & ~served_q;
  assign s_ready_o = &(served_q | m_ready_i);

  always_ff @(posedge clk) served_q <= !rst_n || s_ready_o ? '0 : served_q | (m_valid_o & m_ready_i);
endmodule
