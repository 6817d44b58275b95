// SPDX-License-Identifier: Apache-2.0
// Requantises one lane's sums by a line_t, with two DSPs. level_o follows x_i by LINE_CYCLES; x_i includes the
// offset. Sums that come after a load_i use line_i, which must hold for LINE_CYCLES more.
(* keep_hierarchy *)
module gw_engine_line
  import gw_engine_pkg::*;
#(
  parameter int X_BITS = 32
) (
  input logic clk,
  input logic load_i,
  // verilator lint_off UNUSEDSIGNAL
  input line_t line_i,
  // verilator lint_on UNUSEDSIGNAL
  input logic [X_BITS-1:0] x_i,
  output logic [7:0] level_o
);
  logic [5:1] load_q;
  logic falling_q, ties_q, odd_q, negative, beyond;
  logic [16:0] gain_low_q, gain_high_q;
  logic [33:0] bias_q;
  logic [2:0] shift_q;
  logic [7:0] low_q, span_q;

  // Each parameter changes as the load passes the stage that uses it.
  always_ff @(posedge clk) begin
    load_q <= {load_q[4:1], load_i};
    if (load_i) falling_q <= line_i.falling;
    if (load_q[1]) gain_low_q <= line_i.gain[16:0];
    if (load_q[2]) begin
      gain_high_q <= line_i.gain[33:17];
      bias_q <= line_i.bias;
    end
    if (load_q[4]) begin
      shift_q <= line_i.shift;
      ties_q <= line_i.ties;
      odd_q <= line_i.odd;
    end
    if (load_q[5]) begin
      low_q <= line_i.low;
      span_q <= line_i.span;
    end
  end

  logic signed [31:0] x;
  logic signed [24:0] x_q, late_x_q;
  logic signed [42:0] low_product_q, high_product_q, low_sum_q, high_sum_q;
  logic [16:8] fraction_q;
  logic [51:0] total;  // without its low 8 bits
  logic [23:0] shown;  // a level and 16 bits of its fraction
  logic [6:0] high_ones;
  logic [7:0] whole_q;
  logic [8:0] level;
  logic negative_q, beyond_q, up_q;

  // Every threshold lies within 25 bits, so a larger sum may saturate.
  assign x = 32'(signed'(x_i));
  assign total = {high_sum_q, fraction_q};
  assign negative = total[51];
  assign shown = 24'(total >> 4 * shift_q);
  always_comb begin
    for (int nibble = 0; nibble < 7; nibble++) high_ones[nibble] = |total[24+4*nibble+:4];
    beyond = |(high_ones >> shift_q);
  end
  assign level = 9'(whole_q) + 9'(up_q);

  always_ff @(posedge clk) begin
    x_q <= (&x[31:24] || !(|x[31:24]) ? x[24:0] : {x[31], {24{!x[31]}}}) ^ {25{falling_q}};
    late_x_q <= x_q;
    low_product_q <= 43'(x_q) * 43'(signed'({1'b0, gain_low_q}));
    high_product_q <= 43'(late_x_q) * 43'(signed'({1'b0, gain_high_q}));
    low_sum_q <= low_product_q + 43'(signed'({1'b0, bias_q}));
    high_sum_q <= high_product_q + (low_sum_q >>> 17);
    fraction_q <= low_sum_q[16:8];
    negative_q <= negative;
    beyond_q <= beyond;
    whole_q <= shown[23:16];
    up_q <= !(ties_q && shown[15:0] == '0 && shown[16] == odd_q);
    level_o <= low_q + (negative_q ? '0 : beyond_q || level > 9'(span_q) ? span_q : level[7:0]);
  end
endmodule
