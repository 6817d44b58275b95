// SPDX-License-Identifier: Apache-2.0
// Bytes onto a serial line: a start bit, eight data bits from the lowest, and a stop bit.
// A bit lasts PERIOD / STEP cycles, which need not be whole. s_ready_o pulses when a byte may start.
module gw_uart_sender #(
  parameter int PERIOD = 25,
  parameter int STEP = 3
) (
  input logic clk,
  input logic rst_n,
  input logic [7:0] s_data_i,
  input logic s_valid_i,
  output logic s_ready_o,
  output logic line_o
);
  if (STEP < 1 || PERIOD < 6 * STEP) begin : g_bad_period
    $error("gw_uart_sender: a bit, PERIOD / STEP, must last at least 6 cycles");
  end
  typedef logic [$clog2(PERIOD)-1:0] phase_t;

  // The bits still to send, up to the stop bit. The line is kept inverted, so that it powers up idle.
  logic [8:0] rest_q;
  logic space_q, bit_ends;
  phase_t phase_q;

  assign bit_ends = phase_q >= phase_t'(PERIOD - STEP);
  assign s_ready_o = bit_ends && rest_q == '0;
  assign line_o = !space_q;

  always_ff @(posedge clk) begin
    phase_q <= phase_q + phase_t'(bit_ends ? STEP - PERIOD : STEP);
    if (s_ready_o && s_valid_i) begin
      rest_q <= {1'b1, s_data_i};
      space_q <= 1'b1;
    end else if (bit_ends && !s_ready_o) begin
      rest_q <= rest_q >> 1;
      space_q <= !rest_q[0];
    end
    if (!rst_n) begin
      rest_q <= '0;
      space_q <= 1'b0;
      phase_q <= '0;
    end
  end
endmodule
