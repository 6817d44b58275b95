// SPDX-License-Identifier: Apache-2.0
// Turns chunks of planes into pixels. Every slot has a queue of packed words that holds more than two chunks,
// and a pixel takes one sample from each slot in use; the others give zero.
// Takes a word a cycle, and gives a pixel on every cycle with en_i on which those queues have data.
module gw_isp_gather
  import gw_isp_pkg::*;
(
  input logic clk,
  input logic rst_n,
  input logic en_i,
  input logic [22:0] pixels_i,
  input logic [2:0] frequencies_i,
  input logic four_phases_i,
  input logic use_pattern_i,

  input logic s_valid_i,
  output logic s_ready_o,
  input logic [127:0] s_word_i,
  input logic [4:0] s_slot_i,

  output logic valid_o,
  output sample_t [PLANES:0] samples_o
);
  logic [PLANES:0] in_use_q, room, has_word;
  logic [22:0] pixel_q;
  logic [4:0] top_nibble_q;  // where in its word the next sample ends; it may start in the word before
  logic step, word_ends, padding;
  assign s_ready_o = room[s_slot_i];
  assign step = en_i && &(has_word | ~in_use_q) && in_use_q[0];
  assign word_ends = top_nibble_q >= 5'd29;
  assign padding = pixel_q >= pixels_i;

  for (genvar s = 0; s <= PLANES; s++) begin : g_slot
    logic [127:0] word;
    logic [7:0] carried_q;
    logic [135:0] nibbles;
    assign nibbles = {word, carried_q};
    gw_fifo #(
      .WIDTH(128),
      .DEPTH(512),
      .BLOCK(1)
    ) u_queue (
      .clk,
      .rst_n,
      .s_valid_i(s_valid_i && s_slot_i == 5'(s)),
      .s_ready_o(room[s]),
      .s_data_i(s_word_i),
      .m_valid_o(has_word[s]),
      .m_ready_i(step && word_ends),
      .m_data_o(word)
    );
    always_ff @(posedge clk) begin
      in_use_q[s] <= s == PLANES ? use_pattern_i : 3'(s / 4) < frequencies_i && (s % 4 < 3 || four_phases_i);
      if (step) begin
        carried_q <= word[127:120];
        samples_o[s] <= nibbles[{1'b0, top_nibble_q, 2'd0}+:12];
      end
      if (!in_use_q[s]) samples_o[s] <= '0;
    end
  end

  always_ff @(posedge clk) begin
    if (en_i) valid_o <= step && !padding;
    if (step) begin
      top_nibble_q <= top_nibble_q + 5'd3;
      pixel_q <= &pixel_q[4:0] && pixel_q + 1'b1 >= pixels_i ? '0 : pixel_q + 1'b1;
    end
    if (!rst_n) begin
      valid_o <= 1'b0;
      pixel_q <= 23'd0;
      top_nibble_q <= 5'd2;
    end
  end
endmodule
