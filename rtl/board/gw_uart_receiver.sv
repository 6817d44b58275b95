// SPDX-License-Identifier: Apache-2.0
// Bytes from a serial line: a start bit, eight data bits from the lowest, and a stop bit.
// A bit lasts PERIOD / STEP cycles, which need not be whole. valid_o pulses in the middle of the stop bit.
module gw_uart_receiver #(
  parameter int PERIOD = 25,
  parameter int STEP = 3
) (
  input logic clk,
  input logic rst_n,
  input logic line_i,
  output logic [7:0] data_o,
  output logic valid_o
);
  if (STEP < 1 || PERIOD < 6 * STEP) begin : g_bad_period
    $error("gw_uart_receiver: a bit, PERIOD / STEP, must last at least 6 cycles");
  end
  typedef logic [$clog2(PERIOD)-1:0] phase_t;

  logic raw_q, line_q, middle;
  logic [3:0] left_q;
  phase_t phase_q;

  assign middle = phase_q >= phase_t'(PERIOD - STEP);

  always_ff @(posedge clk) begin
    raw_q <= line_i;
    line_q <= raw_q;
    phase_q <= phase_q + phase_t'(middle ? STEP - PERIOD : STEP);
    valid_o <= middle && left_q == 4'd1 && line_q;
    if (left_q == '0) begin
      // The edge is seen half a cycle late on average, and so is each middle.
      phase_q <= phase_t'(PERIOD / 2 + STEP);
      if (!line_q) left_q <= 4'd10;
    end else if (middle) begin
      left_q <= left_q == 4'd10 && line_q ? '0 : left_q - 1'b1;  // a glitch is no start bit
      if (left_q != 4'd1) data_o <= {line_q, data_o[7:1]};
    end
    if (!rst_n) begin
      left_q <= '0;
      valid_o <= 1'b0;
    end
  end
endmodule
