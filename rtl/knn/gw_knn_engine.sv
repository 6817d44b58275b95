// SPDX-License-Identifier: Apache-2.0
// The search engine of a branch: LANES queries against one point a cycle (see gw_knn_feeder). All lanes share
// that one point, so no two ever contend for a bank of memory. Each lane has a buffer for two groups' results,
// which leave one a cycle, by query and nearest first; with last_only_i, only each query's k-th.
// The output moves, whether valid or not, on every cycle with m_ready_i.
module gw_knn_engine
  import gw_knn_pkg::*;
(
  input logic clk,
  input logic rst_n,
  input logic start_i,
  input logic last_only_i,
  input logic [4:0] k_i,

  input logic s_query_valid_i,
  output logic s_query_ready_o,
  input query_t s_query_i,

  input logic s_leaf_valid_i,
  output logic s_leaf_ready_o,
  input logic [6:0] s_leaf_count_i,

  input logic s_valid_i,
  output logic s_ready_o,
  input word_t s_data_i,

  output logic m_valid_o,
  input logic m_ready_i,
  output key_t m_key_o,
  output logic m_ends_chunk_o
);
  position_t queries[LANES], point;
  index_t index;
  key_t last[LANES], buffered[LANES];
  logic [3:0] last_query, stored_rank, last_rank_q, rank_q, query_q, lane_q;
  logic joined_q, blank, zero, shift, claim, store, ends_chunk;
  // Of each half of the buffers:
  logic [1:0] claimed_q, filled_q, ends_chunk_q;
  logic [1:0][3:0] last_query_q;
  logic claim_half_q, store_half_q, read_half_q, read_q, read_ends_chunk_q, ends_query, ends_group;

  gw_knn_feeder u_feeder (
    .clk,
    .rst_n,
    .start_i,
    .k_i,
    .joined_i(joined_q),
    .s_query_valid_i,
    .s_query_ready_o,
    .s_query_i,
    .s_leaf_valid_i,
    .s_leaf_ready_o,
    .s_leaf_count_i,
    .s_valid_i,
    .s_ready_o,
    .s_data_i,
    .queries_o(queries),
    .point_o(point),
    .blank_o(blank),
    .zero_o(zero),
    .index_o(index),
    .shift_o(shift),
    .room_i(!claimed_q[claim_half_q]),
    .claim_o(claim),
    .last_query_o(last_query),
    .ends_chunk_o(ends_chunk),
    .store_o(store),
    .rank_o(stored_rank)
  );

  for (genvar lane = 0; lane < LANES; lane += 2) begin : g_pair
    gw_knn_lane_pair u_lanes (
      .clk,
      .joined_i(joined_q),
      .queries_i({queries[lane+1], queries[lane]}),
      .point_i(point),
      .blank_i(blank),
      .zero_i(zero),
      .index_i(index),
      .shift_i(shift),
      .last_o({last[lane+1], last[lane]})
    );
  end
  for (genvar lane = 0; lane < LANES; lane++) begin : g_buffer
    gw_ram #(
      .WIDTH($bits(key_t)),
      .DEPTH(32)
    ) u_buffer (
      .clk,
      .write_i(store),
      .write_address_i({store_half_q, stored_rank}),
      .write_data_i(last[lane]),
      .read_i(m_ready_i && filled_q[read_half_q]),
      .read_address_i({read_half_q, last_only_i ? last_rank_q : rank_q}),
      .read_data_o(buffered[lane])
    );
  end

  assign ends_query = last_only_i || rank_q == last_rank_q;
  assign ends_group = ends_query && query_q == last_query_q[read_half_q];

  always_ff @(posedge clk) begin
    joined_q <= k_i > 5'(CELLS);
    last_rank_q <= 4'(k_i - 1'b1);
    if (claim) begin
      claimed_q[claim_half_q] <= 1'b1;
      last_query_q[claim_half_q] <= last_query;
      ends_chunk_q[claim_half_q] <= ends_chunk;
      claim_half_q <= !claim_half_q;
    end
    if (store && stored_rank == '0) begin
      filled_q[store_half_q] <= 1'b1;
      store_half_q <= !store_half_q;
    end
    if (m_ready_i) begin
      read_q <= filled_q[read_half_q];
      read_ends_chunk_q <= ends_group && ends_chunk_q[read_half_q];
      lane_q <= joined_q ? {query_q[2:0], 1'b1} : query_q;
      m_valid_o <= read_q;
      m_key_o <= buffered[lane_q];
      m_ends_chunk_o <= read_ends_chunk_q;
      if (filled_q[read_half_q]) begin
        rank_q <= ends_query ? '0 : rank_q + 1'b1;
        if (ends_query) query_q <= ends_group ? '0 : query_q + 1'b1;
        if (ends_group) begin
          claimed_q[read_half_q] <= 1'b0;
          filled_q[read_half_q] <= 1'b0;
          read_half_q <= !read_half_q;
        end
      end
    end
    if (!rst_n) begin
      claimed_q <= '0;
      filled_q <= '0;
      claim_half_q <= '0;
      store_half_q <= '0;
      read_half_q <= '0;
      read_q <= '0;
      m_valid_o <= '0;
      rank_q <= '0;
      query_q <= '0;
    end
  end
endmodule
