// SPDX-License-Identifier: Apache-2.0
// Tokens of nine bits, {is a command, byte}, in the design's clock, over a serial line in the oscillator's.
// So the baud rate stays when the design's clock changes. On the line, ESCAPE and c is the command c,
// ESCAPE and 0 is the data byte ESCAPE, and any other byte is itself.
// The line cannot be stalled: take each token within a byte's time. locked_i low resets everything.
module gw_serial_line #(
  parameter int PERIOD = 25,
  parameter int STEP = 3
) (
  input logic oscillator_i,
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
  localparam logic [7:0] ESCAPE = 8'hDB;

  logic slow_locked_q, slow_rst_n_q, locked_q;
  logic [7:0] received, sent;
  logic [8:0] token;
  logic [1:0] unused_idle;
  logic received_valid, received_escape_q, token_valid, sender_ready, sent_escape_q, starts_escape, unused_ready;

  always_ff @(posedge clk) begin
    locked_q <= locked_i;
    rst_n_o <= locked_q;
  end

  gw_uart_receiver #(
    .PERIOD(PERIOD),
    .STEP(STEP)
  ) u_receiver (
    .clk(oscillator_i),
    .rst_n(slow_rst_n_q),
    .line_i,
    .data_o(received),
    .valid_o(received_valid)
  );
  gw_crossing #(
    .WIDTH(9),
    .DEPTH(1)
  ) u_inward (
    .s_clk(oscillator_i),
    .s_rst_n(slow_rst_n_q),
    .s_data_i(received_escape_q && received == '0 ? {1'b0, ESCAPE} : {received_escape_q, received}),
    .s_valid_i(received_valid && (received_escape_q || received != ESCAPE)),
    .s_ready_o(unused_ready),
    .m_clk(clk),
    .m_rst_n(rst_n_o),
    .m_data_o(m_token_o),
    .m_valid_o,
    .m_ready_i,
    .idle_o(unused_idle[0])
  );

  assign starts_escape = !sent_escape_q && (token[8] || token[7:0] == ESCAPE);
  always_comb begin
    if (starts_escape) sent = ESCAPE;
    else if (sent_escape_q && !token[8]) sent = '0;
    else sent = token[7:0];
  end

  gw_crossing #(
    .WIDTH(9),
    .DEPTH(1)
  ) u_outward (
    .s_clk(clk),
    .s_rst_n(rst_n_o),
    .s_data_i(s_token_i),
    .s_valid_i,
    .s_ready_o,
    .m_clk(oscillator_i),
    .m_rst_n(slow_rst_n_q),
    .m_data_o(token),
    .m_valid_o(token_valid),
    .m_ready_i(sender_ready && !starts_escape),
    .idle_o(unused_idle[1])
  );
  gw_uart_sender #(
    .PERIOD(PERIOD),
    .STEP(STEP)
  ) u_sender (
    .clk(oscillator_i),
    .rst_n(slow_rst_n_q),
    .s_data_i(sent),
    .s_valid_i(token_valid),
    .s_ready_o(sender_ready),
    .line_o
  );

  always_ff @(posedge oscillator_i) begin
    slow_locked_q <= locked_i;
    slow_rst_n_q <= slow_locked_q;
    if (received_valid) received_escape_q <= !received_escape_q && received == ESCAPE;
    if (token_valid && sender_ready) sent_escape_q <= starts_escape;
    if (!slow_rst_n_q) begin
      received_escape_q <= 1'b0;
      sent_escape_q <= 1'b0;
    end
  end
endmodule
