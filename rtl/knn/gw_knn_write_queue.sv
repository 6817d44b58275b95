// SPDX-License-Identifier: Apache-2.0
// What a branch has yet to write. The requests that fit here and in the switch cover fewer words than the
// buffer holds, so only requests are ever refused. settled_o says that memory has confirmed every request taken
// before this cycle.
module gw_knn_write_queue
  import gw_knn_pkg::*;
(
  input logic clk,
  input logic rst_n,

  input logic s_burst_valid_i,
  output logic s_burst_ready_o,
  input burst_t s_burst_i,
  input logic data_valid_i,
  input word_t data_i,
  output logic settled_o,

  output logic m_burst_valid_o,
  input logic m_burst_ready_i,
  output burst_t m_burst_o,
  output logic m_data_valid_o,
  input logic m_data_ready_i,
  output word_t m_data_o,
  input logic [5:0] acknowledged_i
);
  logic [7:0] unconfirmed_q;
  logic stored, moves, unused_room;
  word_t word;

  assign settled_o = unconfirmed_q == '0;
  assign moves = !m_data_valid_o || m_data_ready_i;

  gw_fifo #(
    .WIDTH($bits(burst_t)),
    .DEPTH(16),
    .LATE_READY(1)
  ) u_bursts (
    .clk,
    .rst_n,
    .s_valid_i(s_burst_valid_i),
    .s_ready_o(s_burst_ready_o),
    .s_data_i(s_burst_i),
    .m_valid_o(m_burst_valid_o),
    .m_ready_i(m_burst_ready_i),
    .m_data_o(m_burst_o)
  );
  gw_fifo #(
    .WIDTH(256),
    .DEPTH(512),
    .BLOCK(1),
    .LATE_READY(1),
    .ASSURED(1)
  ) u_words (
    .clk,
    .rst_n,
    .s_valid_i(data_valid_i),
    .s_ready_o(unused_room),
    .s_data_i(data_i),
    .m_valid_o(stored),
    .m_ready_i(moves),
    .m_data_o(word)
  );

  always_ff @(posedge clk) begin
    if (moves) m_data_valid_o <= stored;
    if (moves && stored) m_data_o <= word;
    unconfirmed_q <= unconfirmed_q + 8'(s_burst_valid_i && s_burst_ready_o) - 8'(acknowledged_i);
    if (!rst_n) begin
      m_data_valid_o <= '0;
      unconfirmed_q <= '0;
    end
  end
endmodule
