// SPDX-License-Identifier: Apache-2.0
// What the board sends, as tokens: each beat's bytes from the lowest, FRAME_END after a last
// beat, and replies. A reply is its command and four bytes, and goes before any waiting beat.
// ask_i starts one, and may come only while busy_o is low. A PING's upper half is the checksum of the beats' bytes.
module gw_serial_replies
  import gw_serial_pkg::*;
#(
  parameter int BYTES = 2
) (
  input logic clk,
  input logic rst_n,
  input logic [BYTES-1:0][7:0] s_data_i,
  input logic s_last_i,
  input logic s_valid_i,
  output logic s_ready_o,
  input logic ask_i,
  input logic [7:0] command_i,
  input logic [31:0] word_i,
  output logic busy_o,
  output logic [8:0] m_token_o,
  output logic m_valid_o,
  input logic m_ready_i
);
  logic [BYTES-1:0][7:0] beat_q;
  logic [4:0][7:0] reply_q;
  // A one for each byte that is left.
  logic [BYTES-1:0] beat_left_q;
  logic [4:0] reply_left_q;
  logic [15:0] sum_q;
  logic last_q, sends_reply_q, sends_beat_q, sends_end_q, free;

  assign busy_o = reply_left_q[0];
  // A token is chosen in one cycle and made in the next: the line is far slower than either.
  assign free = !m_valid_o && !sends_reply_q && !sends_beat_q && !sends_end_q;

  always_ff @(posedge clk) begin
    sends_reply_q <= free && busy_o;
    sends_beat_q <= free && !busy_o && beat_left_q[0];
    sends_end_q <= free && !busy_o && !beat_left_q[0] && last_q;
    if (m_ready_i) m_valid_o <= 1'b0;
    if (sends_reply_q || sends_beat_q || sends_end_q) m_valid_o <= 1'b1;

    if (sends_reply_q) begin
      m_token_o <= {reply_left_q[4], reply_q[0]};
      reply_q <= reply_q >> 8;
      reply_left_q <= reply_left_q >> 1;
      if (reply_left_q[4] && reply_q[0] == PING) reply_q[3:2] <= sum_q;
    end
    if (ask_i) begin
      reply_q <= {word_i, command_i};
      reply_left_q <= '1;
    end

    if (sends_beat_q) begin
      m_token_o <= {1'b0, beat_q[0]};
      sum_q <= checksum(sum_q, beat_q[0]);
      beat_q <= beat_q >> 8;
      beat_left_q <= beat_left_q >> 1;
    end
    if (sends_end_q) begin
      m_token_o <= {1'b1, FRAME_END};
      last_q <= 1'b0;
    end

    s_ready_o <= s_ready_o ? !s_valid_i : !beat_left_q[0] && !last_q;
    if (s_ready_o) begin
      beat_q <= s_data_i;
      beat_left_q <= {BYTES{s_valid_i}};
      last_q <= s_valid_i && s_last_i;
    end

    if (!rst_n) begin
      beat_left_q <= '0;
      reply_left_q <= '0;
      last_q <= 1'b0;
      sum_q <= '0;
      sends_reply_q <= 1'b0;
      sends_beat_q <= 1'b0;
      sends_end_q <= 1'b0;
      s_ready_o <= 1'b0;
      m_valid_o <= 1'b0;
    end
  end
endmodule
