// SPDX-License-Identifier: Apache-2.0
// Carries one word at a time between unrelated clocks, in about three cycles of each.
// The word stands still while a toggle crosses, so only the toggles are synchronised. Reset both sides together.
module gw_slow_crossing #(
  parameter int WIDTH = 9
) (
  input logic s_clk,
  input logic s_rst_n,
  input logic [WIDTH-1:0] s_data_i,
  input logic s_valid_i,
  output logic s_ready_o,
  input logic m_clk,
  input logic m_rst_n,
  output logic [WIDTH-1:0] m_data_o,
  output logic m_valid_o,
  input logic m_ready_i
);
  logic [WIDTH-1:0] word_q;
  logic sent_q, taken_q;
  logic [1:0] sent_seen_q, taken_seen_q;

  assign s_ready_o = sent_q == taken_seen_q[1];

  always_ff @(posedge s_clk) begin
    taken_seen_q <= {taken_seen_q[0], taken_q};
    if (s_valid_i && s_ready_o) {word_q, sent_q} <= {s_data_i, !sent_q};
    if (!s_rst_n) {sent_q, taken_seen_q} <= '0;
  end

  always_ff @(posedge m_clk) begin
    sent_seen_q <= {sent_seen_q[0], sent_q};
    if (m_ready_i) m_valid_o <= 1'b0;
    if (!m_valid_o && sent_seen_q[1] != taken_q) {m_data_o, m_valid_o, taken_q} <= {word_q, 1'b1, !taken_q};
    if (!m_rst_n) {taken_q, sent_seen_q, m_valid_o} <= '0;
  end
endmodule
