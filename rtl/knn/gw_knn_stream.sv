// SPDX-License-Identifier: Apache-2.0
// Reads count_i slots from line_i on, a line a request, into a stream of words. It asks only for what its
// buffer can hold. start_i may come once every word of the run before has been taken.
// m_data_o comes straight from block RAM.
module gw_knn_stream
  import gw_knn_pkg::*;
(
  input logic clk,
  input logic rst_n,

  input logic start_i,
  input line_t line_i,
  input count_t count_i,

  output logic m_valid_o,
  input logic m_ready_i,
  output word_t m_data_o,

  output logic m_fetch_valid_o,
  input logic m_fetch_ready_i,
  output burst_t m_fetch_o,
  input logic fill_valid_i,
  input word_t fill_i
);
  line_t line_q;
  count_t left_q;  // slots, less one
  logic [8:0] promised_q;
  logic asking_q, taken_q, asks, unused_room;

  assign asks = asking_q && !m_fetch_valid_o && !promised_q[8];

  always_ff @(posedge clk) begin
    if (m_fetch_ready_i) m_fetch_valid_o <= 1'b0;
    if (asks) begin
      m_fetch_valid_o <= 1'b1;
      m_fetch_o <= '{
          address: {line_q, 4'b0},
          words: left_q[19:6] == '0 ? 5'(left_q[5:2]) + 1'b1 : 5'(WORDS_PER_LINE)
      };
      asking_q <= left_q[19:6] != '0;
      line_q <= line_q + 1'b1;
      left_q <= left_q - 20'd64;
    end
    if (start_i) begin
      asking_q <= 1'b1;
      line_q <= line_i;
      left_q <= count_i - 1'b1;
    end
    taken_q <= m_valid_o && m_ready_i;
    promised_q <= promised_q + (m_fetch_valid_o && m_fetch_ready_i ? 9'(m_fetch_o.words) : '0) - 9'(taken_q);
    if (!rst_n) begin
      asking_q <= '0;
      m_fetch_valid_o <= '0;
      promised_q <= '0;
      taken_q <= '0;
    end
  end

  gw_fifo #(
    .WIDTH(256),
    .DEPTH(512),
    .BLOCK(1),
    .LATE_READY(1),
    .ASSURED(1)
  ) u_words (
    .clk,
    .rst_n,
    .s_valid_i(fill_valid_i),
    .s_ready_o(unused_room),
    .s_data_i(fill_i),
    .m_valid_o,
    .m_ready_i,
    .m_data_o
  );
endmodule
