// SPDX-License-Identifier: Apache-2.0
// The statements that test_common_proofs.py names and proves of gw_delay. It follows one word that mark_i picks.
module gw_delay_proof #(
  parameter int CYCLES = 3,
  parameter int RESET = 0
) (
  input logic clk,
  input logic rst_n,
  input logic mark_i,
  input logic en_i,
  input logic [1:0] data_i,
  output logic [1:0] promises_o,
  output logic [1:0] lemmas_o
);
  logic [1:0] data_o, word_q;
  logic [4:0] age_q, filled_q;  // enabled cycles since the mark, or 0; and since reset, up to CYCLES

  gw_delay #(
    .WIDTH(2),
    .CYCLES(CYCLES),
    .RESET(RESET != 0)
  ) u_delay (
    .*
  );

  always_ff @(posedge clk) begin
    if (age_q == 0) word_q <= data_i;
    if (en_i) age_q <= age_q == 0 ? 5'(mark_i) : age_q == CYCLES ? '0 : age_q + 1'b1;
    if (en_i && filled_q < CYCLES) filled_q <= filled_q + 1'b1;
    if (!rst_n) begin
      age_q <= '0;
      filled_q <= '0;
    end
  end

  assign promises_o[0] = age_q != CYCLES || data_o == word_q;
  assign promises_o[1] = RESET == 0 || filled_q >= CYCLES || data_o == '0;
  assign lemmas_o[0] = age_q == 0 || (age_q <= CYCLES && u_delay.g_line.line_q[age_q-1] == word_q);
  assign lemmas_o[1] = RESET == 0 || u_delay.g_line.line_q >> 2 * filled_q == '0;
endmodule
