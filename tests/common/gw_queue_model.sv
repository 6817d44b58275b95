// SPDX-License-Identifier: Apache-2.0
// What any queue must do, for proofs. It counts the words inside, and follows one that mark_i picks at will.
module gw_queue_model (
  input logic clk,
  input logic rst_n,
  input logic mark_i,
  input logic enters_i,
  input logic [1:0] entering_i,
  input logic offered_i,
  input logic leaves_i,
  input logic [1:0] leaving_i,
  output logic [4:0] held_o,
  output logic marked_o,
  output logic [4:0] ahead_o,  // of the marked word
  output logic [1:0] word_o,
  output logic [2:0] promises_o
);
  logic waited_q;
  logic [1:0] offer_q;

  always_ff @(posedge clk) begin
    held_o <= held_o + 5'(enters_i) - 5'(leaves_i);
    if (!marked_o) begin
      marked_o <= enters_i && mark_i;
      ahead_o <= held_o - 5'(leaves_i);
      word_o <= entering_i;
    end else if (leaves_i) begin
      marked_o <= ahead_o != 0;
      ahead_o <= ahead_o - 1'b1;
    end
    waited_q <= offered_i && !leaves_i;
    offer_q <= leaving_i;
    if (!rst_n) begin
      held_o <= '0;
      marked_o <= 1'b0;
      waited_q <= 1'b0;
    end
  end

  assign promises_o[0] = !offered_i || held_o != 0;
  assign promises_o[1] = !marked_o || (ahead_o < held_o && (ahead_o != 0 || !offered_i || leaving_i == word_o));
  assign promises_o[2] = !waited_q || (offered_i && leaving_i == offer_q);
endmodule
