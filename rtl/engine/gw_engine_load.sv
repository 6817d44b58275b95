// SPDX-License-Identifier: Apache-2.0
// Gathers activations from DRAM into consecutive words of the buffer: as they are, with up to four beats to a
// word, or through gw_engine_pixels, whose tables it also fills. done_o pulses once the last word is in.
// An instruction whose scan and descriptor disagree still ends.
module gw_engine_load
  import gw_engine_pkg::*;
(
  input logic clk,
  input logic rst_n,
  input logic start_i,
  // verilator lint_off UNUSEDSIGNAL
  input transfer_t transfer_i,
  // verilator lint_on UNUSEDSIGNAL
  output logic done_o,
  output logic error_o,
  output logic m_valid_o,
  input logic m_ready_i,
  output logic [12:0] m_place_o,
  output word_t m_word_o,
  output read_request_t request_o,
  input read_reply_t reply_i
);
  logic arrives, accepts, arrives_last, valid, last, taken, ended_q, unused_room;
  logic [63:0] arriving, data;
  logic is_pixels, is_table, is_words, scanning, pixels_take, pixels_promise, pixels_valid;
  logic room, fills, filled_q;
  logic [4:0] promised_q;  // words on their way to the buffer
  logic [7:0] beat_q;
  logic [3:0][63:0] word_q;
  word_t patch;

  gw_engine_read u_read (
    .clk,
    .rst_n,
    .start_i,
    .gather_i(transfer_i.dram),
    .m_valid_o(arrives),
    .m_ready_i(accepts),
    .m_data_o(arriving),
    .m_last_o(arrives_last),
    .error_o,
    .request_o,
    .reply_i
  );
  gw_fifo #(
    .WIDTH(65),
    .DEPTH(32)
  ) u_beats (
    .clk,
    .rst_n,
    .s_valid_i(arrives),
    .s_ready_o(accepts),
    .s_data_i({arrives_last, arriving}),
    .m_valid_o(valid),
    .m_ready_i(taken),
    .m_data_o({last, data})
  );

  assign is_pixels = transfer_i.mode == LOAD_PIXELS;
  assign is_table = transfer_i.mode == LOAD_TABLE;
  assign is_words = !is_pixels && !is_table;
  assign room = !promised_q[4];
  assign taken = valid && (scanning ? pixels_take : room);
  assign fills = is_words && taken && beat_q[1:0] == transfer_i.last_word_beat;
  assign done_o = ended_q && !scanning && promised_q == '0;

  gw_engine_pixels u_pixels (
    .clk,
    .rst_n,
    .start_i(start_i && is_pixels),
    .scan_i(transfer_i.scan),
    .pixel_bytes_i(transfer_i.pixel_bytes),
    .busy_o(scanning),
    .table_write_i(is_table && taken),
    .table_address_i(beat_q),
    .s_valid_i(valid || ended_q),
    .s_ready_o(pixels_take),
    .s_data_i(data),
    .room_i(room),
    .promise_o(pixels_promise),
    .valid_o(pixels_valid),
    .word_o(patch)
  );
  gw_fifo #(
    .WIDTH($bits(word_t)),
    .DEPTH(16)
  ) u_words (
    .clk,
    .rst_n,
    .s_valid_i(filled_q || pixels_valid),
    .s_ready_o(unused_room),
    .s_data_i(filled_q ? word_q : patch),
    .m_valid_o,
    .m_ready_i,
    .m_data_o(m_word_o)
  );

  always_ff @(posedge clk) begin
    if (taken) word_q[beat_q[1:0]] <= data;
    beat_q <= start_i || fills ? '0 : beat_q + 8'(taken);
    filled_q <= fills;
    ended_q <= !done_o && (ended_q || (taken && last));
    promised_q <= promised_q + 5'(fills || pixels_promise) - 5'(m_valid_o && m_ready_i);
    m_place_o <= start_i ? transfer_i.place : m_place_o + 13'(m_valid_o && m_ready_i);
    if (!rst_n) begin
      filled_q <= '0;
      ended_q <= '0;
      promised_q <= '0;
    end
  end
endmodule
