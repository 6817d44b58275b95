// SPDX-License-Identifier: Apache-2.0
// value_o = value_i - floor(value_i * leak_i / 2**LEAK_BITS), without a register.
// A constant leak_i that is a power of two costs one subtractor; a variable one, a multiplier.
module gw_leak #(
  parameter int BITS = 16,
  parameter int LEAK_BITS = 8
) (
  input logic signed [BITS-1:0] value_i,
  input logic [LEAK_BITS-1:0] leak_i,
  output logic signed [BITS-1:0] value_o
);
  if (BITS < 2) begin : g_bad_bits
    $error("gw_leak: BITS must be at least 2");
  end

  logic signed [BITS+LEAK_BITS:0] lost;

  assign lost = value_i * $signed({1'b0, leak_i});
  assign value_o = value_i - BITS'(lost >>> LEAK_BITS);
endmodule
