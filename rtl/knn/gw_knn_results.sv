// SPDX-License-Identifier: Apache-2.0
// Packs a chunk's neighbours into lines from target_i on: {index, squared distance}, 32 bits each, or all ones
// where the cloud has too few points. With radii_i it packs instead, into each slot's `spare`, a radius that is
// at least the root of the distance, rounded down. The whole pipeline, the engine's end of it too, moves on
// ready_o. Words to write are never refused, and leave no later than their request.
module gw_knn_results
  import gw_knn_pkg::*;
(
  input logic clk,
  input logic rst_n,
  input logic radii_i,

  input line_t target_i,
  output logic done_o,  // with the chunk's last request; the next target_i must follow within a cycle

  input logic valid_i,
  output logic ready_o,
  input key_t key_i,
  input logic ends_chunk_i,

  output logic data_valid_o,
  output word_t data_o,
  output logic burst_valid_o,
  input logic burst_ready_i,
  output burst_t burst_o
);
  // 4 * sqrt(m + 1), rounded up, for the six leading bits m of a distance.
  function automatic logic [63:0][5:0] roots();
    for (int m = 0; m < 64; m++) for (int root = 32; root * root >= 16 * (m + 1); root--) roots[m] = 6'(root);
  endfunction
  localparam logic [63:0][5:0] Roots = roots();

  key_t key_q[3];
  logic [3:0] valid_q, ends_chunk_q, pairs_q[3], word_q;
  logic [5:0] leading_q, root_q;
  logic [18:0] radius;
  logic [63:0] packed_q;
  logic [1:0] slot_q;
  logic [11:0] line_q;
  logic ends_word, ends_line, closing_q;

  assign ready_o = !burst_valid_o;
  assign radius = 19'(root_q) << pairs_q[2];
  assign ends_word = valid_q[3] && (&slot_q || ends_chunk_q[3]);
  assign ends_line = ends_word && (&word_q || ends_chunk_q[3]);
  assign done_o = burst_valid_o && burst_ready_i && closing_q;

  always_ff @(posedge clk) begin
    data_valid_o <= ready_o && ends_word;
    if (burst_ready_i) burst_valid_o <= 1'b0;
    if (ready_o) begin
      valid_q <= {valid_q[2:0], valid_i};
      ends_chunk_q <= {ends_chunk_q[2:0], ends_chunk_i};
      key_q <= '{key_i, key_q[0], key_q[1]};
      pairs_q <= '{'0, pairs_q[0], pairs_q[1]};
      for (int i = 1; i <= 13; i++) if (key_i.distance[2*i+4+:2] != '0) pairs_q[0] <= 4'(i);
      leading_q <= 6'(key_q[0].distance >> 2 * pairs_q[0]);
      root_q <= Roots[leading_q];
      packed_q <= key_q[2].distance[31:30] == Nobody ? '1 : {13'b0, key_q[2].index, key_q[2].distance};
      if (radii_i) packed_q[63:48] <= {1'b0, radius[18:17] != '0 ? 15'h7FFF : radius[16:2]};

      if (valid_q[3]) begin
        for (int i = 0; i < 4; i++) if (slot_q == 2'(i)) data_o[64*i+:64] <= packed_q;
        slot_q <= ends_word ? '0 : slot_q + 1'b1;
      end
      if (ends_word) word_q <= ends_line ? '0 : word_q + 1'b1;
      if (ends_line) begin
        {burst_valid_o, closing_q} <= {1'b1, ends_chunk_q[3]};
        burst_o <= '{address: {target_i + 23'(line_q), 4'b0}, words: 5'(word_q) + 1'b1};
        line_q <= ends_chunk_q[3] ? '0 : line_q + 1'b1;
      end
    end
    if (!rst_n) {valid_q, data_valid_o, burst_valid_o, slot_q, word_q, line_q} <= '0;
  end

  logic unused;
  assign unused = ^radius[1:0];
endmodule
