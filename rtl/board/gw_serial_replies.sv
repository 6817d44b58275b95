// SPDX-License-Identifier: Apache-2.0
// The board's side of the conversation, as tokens: each beat's bytes from the lowest, FrameEnd after a last
// beat, and replies. A reply is its command and four bytes, and goes before any waiting beat.
// ask_i starts one, and may come only while busy_o is low. A Ping's upper half is the checksum of the beats' bytes.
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
  logic last_q, says_reply_q, says_beat_q, says_end_q, free;

  assign busy_o = reply_left_q[0];
  // A token is chosen in one cycle and made in the next: the line is far slower than either.
  assign free = !m_valid_o && !says_reply_q && !says_beat_q && !says_end_q;

  always_ff @(posedge clk) begin
    says_reply_q <= free && busy_o;
    says_beat_q <= free && !busy_o && beat_left_q[0];
    says_end_q <= free && !busy_o && !beat_left_q[0] && last_q;
    if (m_ready_i) m_valid_o <= 1'b0;
    if (says_reply_q || says_beat_q || says_end_q) m_valid_o <= 1'b1;

    if (says_reply_q) begin
      m_token_o <= {reply_left_q[4], reply_q[0]};
      {reply_q, reply_left_q} <= {reply_q >> 8, reply_left_q >> 1};
      if (reply_left_q[4] && reply_q[0] == Ping) reply_q[3:2] <= sum_q;
    end
    if (ask_i) {reply_q, reply_left_q} <= {word_i, command_i, 5'b11111};

    if (says_beat_q) begin
      m_token_o <= {1'b0, beat_q[0]};
      sum_q <= checksum(sum_q, beat_q[0]);
      {beat_q, beat_left_q} <= {beat_q >> 8, beat_left_q >> 1};
    end
    if (says_end_q) {m_token_o, last_q} <= {1'b1, FrameEnd, 1'b0};

    s_ready_o <= s_ready_o ? !s_valid_i : !beat_left_q[0] && !last_q;
    if (s_ready_o) {beat_q, beat_left_q, last_q} <= {s_data_i, {BYTES{s_valid_i}}, s_valid_i && s_last_i};

    if (!rst_n) begin
      {beat_left_q, reply_left_q, last_q, sum_q} <= '0;
      {says_reply_q, says_beat_q, says_end_q, s_ready_o, m_valid_o} <= '0;
    end
  end
endmodule
