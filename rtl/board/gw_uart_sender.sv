// SPDX-License-Identifier: Apache-2.0
// Bytes onto a serial line: a start bit, eight data bits from the lowest, and a stop bit.
// A bit lasts PERIOD / STEP cycles, which need not be whole. ready_o pulses when a byte may start.
module gw_uart_sender #(
  parameter int PERIOD = 25,
  parameter int STEP = 3
) (
  input logic clk,
  input logic rst_n,
  input logic [7:0] data_i,
  input logic valid_i,
  output logic ready_o,
  output logic line_o
);
  if (STEP < 1 || PERIOD < 6 * STEP) begin : g_bad_period
    $error("gw_uart_sender: a bit, PERIOD / STEP, must last at least 6 cycles");
  end
  typedef logic [$clog2(PERIOD)-1:0] phase_t;

  // The bits still to send, up to the stop bit. The line is kept inverted, so that it powers up idle.
  logic [8:0] rest_q;
  logic space_q, border;
  phase_t phase_q;

  assign border = phase_q >= phase_t'(PERIOD - STEP);
  assign ready_o = border && rest_q == '0;
  assign line_o = !space_q;

  always_ff @(posedge clk) begin
    phase_q <= phase_q + phase_t'(border ? STEP - PERIOD : STEP);
    if (ready_o && valid_i) {rest_q, space_q} <= {1'b1, data_i, 1'b1};
    else if (border && !ready_o) {rest_q, space_q} <= {rest_q >> 1, !rest_q[0]};
    if (!rst_n) {rest_q, space_q, phase_q} <= '0;
  end
endmodule
