// SPDX-License-Identifier: Apache-2.0
// Gathers RATIO words into one, the first lowest. It takes a word per cycle and adds one cycle.
module gw_widen #(
  parameter int WIDTH = 4,
  parameter int RATIO = 3
) (
  input logic clk,
  input logic rst_n,
  input logic [WIDTH-1:0] s_data_i,
  input logic s_valid_i,
  output logic s_ready_o,
  output logic [RATIO*WIDTH-1:0] m_data_o,
  output logic m_valid_o,
  input logic m_ready_i
);
  logic take, last;

  assign s_ready_o = !m_valid_o || m_ready_i;
  assign take = s_valid_i && s_ready_o;

  // verilator lint_off PINCONNECTEMPTY
  gw_counter #(
    .COUNT(RATIO)
  ) u_word (
    .clk,
    .rst_n,
    .step_i(take),
    .value_o(),
    .next_o(),
    .last_o(last)
  );
  // verilator lint_on PINCONNECTEMPTY

  always_ff @(posedge clk) begin
    m_valid_o <= rst_n && (!s_ready_o || (take && last));
    if (take) m_data_o <= (RATIO * WIDTH)'({s_data_i, m_data_o} >> WIDTH);
  end
endmodule
