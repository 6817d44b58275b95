// SPDX-License-Identifier: Apache-2.0
// Packs a chunk's neighbours into lines from target_i on: {index, squared distance}, 32 bits each, or all ones
// where the cloud has too few points. With radii_i it packs instead, into each slot's `spare`, a radius that is
// at least the root of the distance, rounded down. The whole pipeline, the engine's end of it too, moves on
// s_ready_o. Words to write are never refused, and leave no later than their request.
module gw_knn_results
  import gw_knn_pkg::*;
(
  input logic clk,
  input logic rst_n,
  input logic radii_i,

  input line_t target_i,
  output logic done_o,  // with the chunk's last request; the next target_i must follow within a cycle

  input logic s_valid_i,
  output logic s_ready_o,
  input key_t s_key_i,
  input logic s_ends_chunk_i,

  output logic data_valid_o,
  output word_t data_o,
  output logic m_burst_valid_o,
  input logic m_burst_ready_i,
  output burst_t m_burst_o
);
  // 4 * sqrt(m + 1), rounded up, for the six leading bits m of a distance.
  function automatic logic [63:0][5:0] roots();
    for (int m = 0; m < 64; m++) for (int root = 32; root * root >= 16 * (m + 1); root--) roots[m] = 6'(root);
  endfunction
  localparam logic [63:0][5:0] ROOTS = roots();

  key_t key_q[3];
  logic [3:0] pairs_q[3], word_q;
  logic [5:0] leading_q, root_q;
  logic [18:0] radius;
  logic [63:0] packed_q;
  logic [1:0] slot_q;
  logic [11:0] line_q;
  logic valid, ends_chunk, ends_word, ends_line, closing_q;

  gw_delay #(
    .CYCLES(4),
    .RESET(1)
  ) u_valid (
    .clk,
    .rst_n,
    .en_i(s_ready_o),
    .data_i(s_valid_i),
    .data_o(valid)
  );
  gw_delay #(
    .CYCLES(4)
  ) u_ends_chunk (
    .clk,
    .rst_n,
    .en_i(s_ready_o),
    .data_i(s_ends_chunk_i),
    .data_o(ends_chunk)
  );

  assign s_ready_o = !m_burst_valid_o;
  assign radius = 19'(root_q) << pairs_q[2];
  assign ends_word = valid && (&slot_q || ends_chunk);
  assign ends_line = ends_word && (&word_q || ends_chunk);
  assign done_o = m_burst_valid_o && m_burst_ready_i && closing_q;

  always_ff @(posedge clk) begin
    data_valid_o <= s_ready_o && ends_word;
    if (m_burst_ready_i) m_burst_valid_o <= 1'b0;
    if (s_ready_o) begin
      key_q <= '{s_key_i, key_q[0], key_q[1]};
      pairs_q <= '{'0, pairs_q[0], pairs_q[1]};
      for (int i = 1; i <= 13; i++) if (s_key_i.distance[2*i+4+:2] != '0) pairs_q[0] <= 4'(i);
      leading_q <= 6'(key_q[0].distance >> 2 * pairs_q[0]);
      root_q <= ROOTS[leading_q];
      packed_q <= key_q[2].distance[31:30] == NO_NEIGHBOUR ? '1 : {13'b0, key_q[2].index, key_q[2].distance};
      if (radii_i) packed_q[63:48] <= {1'b0, radius[18:17] != '0 ? 15'h7FFF : radius[16:2]};

      if (valid) begin
        for (int i = 0; i < 4; i++) if (slot_q == 2'(i)) data_o[64*i+:64] <= packed_q;
        slot_q <= ends_word ? '0 : slot_q + 1'b1;
      end
      if (ends_word) word_q <= ends_line ? '0 : word_q + 1'b1;
      if (ends_line) begin
        m_burst_valid_o <= 1'b1;
        closing_q <= ends_chunk;
        m_burst_o <= '{address: {target_i + 23'(line_q), 4'b0}, words: 5'(word_q) + 1'b1};
        line_q <= ends_chunk ? '0 : line_q + 1'b1;
      end
    end
    if (!rst_n) begin
      data_valid_o <= '0;
      m_burst_valid_o <= '0;
      slot_q <= '0;
      word_q <= '0;
      line_q <= '0;
    end
  end

  logic unused;
  assign unused = ^radius[1:0];
endmodule
