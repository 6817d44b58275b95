// SPDX-License-Identifier: Apache-2.0
// quotient_o = dividend_i / divisor_i by restoring division, for quotients known to fit QUOTIENT_BITS.
// Takes a pair on every cycle with en_i and answers QUOTIENT_BITS such cycles later.
module gw_isp_divide #(
  parameter int DIVISOR_BITS = 14,
  parameter int QUOTIENT_BITS = 10
) (
  input logic clk,
  input logic en_i,
  input logic [DIVISOR_BITS+QUOTIENT_BITS-1:0] dividend_i,
  input logic [DIVISOR_BITS-1:0] divisor_i,
  output logic [QUOTIENT_BITS-1:0] quotient_o
);
  if (DIVISOR_BITS < 1 || QUOTIENT_BITS < 2) begin : g_check
    $error("gw_isp_divide: DIVISOR_BITS must be at least 1 and QUOTIENT_BITS at least 2");
  end

  for (genvar s = 0; s <= QUOTIENT_BITS; s++) begin : g_step
    // The dividend's low bits leave `bits` at the top as the quotient's enter at the bottom.
    logic [DIVISOR_BITS-1:0] remainder, divisor;
    logic [QUOTIENT_BITS-1:0] bits;
    if (s == 0) begin : g_start
      assign {remainder, bits} = dividend_i;
      assign divisor = divisor_i;
    end else begin : g_subtract
      logic [DIVISOR_BITS:0] shifted, trial;
      assign shifted = {g_step[s-1].remainder, g_step[s-1].bits[QUOTIENT_BITS-1]};
      assign trial = shifted - {1'b0, g_step[s-1].divisor};
      always_ff @(posedge clk) begin
        if (en_i) begin
          remainder <= DIVISOR_BITS'(trial[DIVISOR_BITS] ? shifted : trial);
          bits <= {g_step[s-1].bits[QUOTIENT_BITS-2:0], !trial[DIVISOR_BITS]};
          divisor <= g_step[s-1].divisor;
        end
      end
    end
  end

  logic unused_remainder;
  assign unused_remainder = ^{g_step[QUOTIENT_BITS].remainder, g_step[QUOTIENT_BITS].divisor};
  assign quotient_o = g_step[QUOTIENT_BITS].bits;
endmodule
