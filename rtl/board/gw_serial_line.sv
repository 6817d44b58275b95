// SPDX-License-Identifier: Apache-2.0
// Tokens of nine bits, {is a command, byte}, in the design's clock, over a serial line in the oscillator's.
// So the baud rate stays when the design's clock changes. On the line, Escape and c is the command c,
// Escape and 0 is the data byte Escape, and any other byte is itself.
// The line cannot be stalled: take each token within a byte's time. locked_i low resets everything.
module gw_serial_line #(
  parameter int PERIOD = 25,
  parameter int STEP = 3
) (
  input logic oscillator,
  input logic locked_i,
  input logic line_i,
  output logic line_o,
  input logic clk,
  output logic rst_n_o,
  output logic [8:0] m_token_o,
  output logic m_valid_o,
  input logic m_ready_i,
  input logic [8:0] s_token_i,
  input logic s_valid_i,
  output logic s_ready_o
);
  localparam logic [7:0] Escape = 8'hDB;

  logic slow_locked_q, slow_rst_n, locked_q;
  logic [7:0] heard, spoken;
  logic [8:0] token;
  logic heard_valid, heard_escape_q, token_valid, sender_ready, spoke_escape_q, starts_escape, unused_ready;

  always_ff @(posedge clk) {rst_n_o, locked_q} <= {locked_q, locked_i};

  gw_uart_receiver #(
    .PERIOD(PERIOD),
    .STEP(STEP)
  ) u_receiver (
    .clk(oscillator),
    .rst_n(slow_rst_n),
    .line_i,
    .data_o(heard),
    .valid_o(heard_valid)
  );
  gw_slow_crossing u_inward (
    .s_clk(oscillator),
    .s_rst_n(slow_rst_n),
    .s_data_i(heard_escape_q && heard == '0 ? {1'b0, Escape} : {heard_escape_q, heard}),
    .s_valid_i(heard_valid && (heard_escape_q || heard != Escape)),
    .s_ready_o(unused_ready),
    .m_clk(clk),
    .m_rst_n(rst_n_o),
    .m_data_o(m_token_o),
    .m_valid_o,
    .m_ready_i
  );

  assign starts_escape = !spoke_escape_q && (token[8] || token[7:0] == Escape);
  assign spoken = starts_escape ? Escape : spoke_escape_q && !token[8] ? '0 : token[7:0];

  gw_slow_crossing u_outward (
    .s_clk(clk),
    .s_rst_n(rst_n_o),
    .s_data_i(s_token_i),
    .s_valid_i,
    .s_ready_o,
    .m_clk(oscillator),
    .m_rst_n(slow_rst_n),
    .m_data_o(token),
    .m_valid_o(token_valid),
    .m_ready_i(sender_ready && !starts_escape)
  );
  gw_uart_sender #(
    .PERIOD(PERIOD),
    .STEP(STEP)
  ) u_sender (
    .clk(oscillator),
    .rst_n(slow_rst_n),
    .data_i(spoken),
    .valid_i(token_valid),
    .ready_o(sender_ready),
    .line_o
  );

  always_ff @(posedge oscillator) begin
    {slow_rst_n, slow_locked_q} <= {slow_locked_q, locked_i};
    if (heard_valid) heard_escape_q <= !heard_escape_q && heard == Escape;
    if (token_valid && sender_ready) spoke_escape_q <= starts_escape;
    if (!slow_rst_n) {heard_escape_q, spoke_escape_q} <= '0;
  end
endmodule
