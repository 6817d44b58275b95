// SPDX-License-Identifier: Apache-2.0
// Splits a word into RATIO words, the lowest first. It gives a word per cycle and adds one cycle.
module gw_narrow #(
  parameter int WIDTH = 4,
  parameter int RATIO = 3
) (
  input logic clk,
  input logic rst_n,
  input logic [RATIO-1:0][WIDTH-1:0] s_data_i,
  input logic s_valid_i,
  output logic s_ready_o,
  output logic [WIDTH-1:0] m_data_o,
  output logic m_valid_o,
  input logic m_ready_i
);
  logic [RATIO-1:0][WIDTH-1:0] words_q;
  logic [(RATIO > 1 ? $clog2(RATIO) : 1)-1:0] word;
  logic last;

  assign s_ready_o = !m_valid_o || (m_ready_i && last);
  assign m_data_o = words_q[word];

  // verilator lint_off PINCONNECTEMPTY
  gw_counter #(
    .COUNT(RATIO)
  ) u_word (
    .clk,
    .rst_n,
    .step_i(m_valid_o && m_ready_i),
    .value_o(word),
    .next_o(),
    .last_o(last)
  );
  // verilator lint_on PINCONNECTEMPTY

  always_ff @(posedge clk) begin
    m_valid_o <= rst_n && (s_valid_i || !s_ready_o);
    if (s_ready_o) words_q <= s_data_i;
  end
endmodule
