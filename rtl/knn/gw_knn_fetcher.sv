// SPDX-License-Identifier: Apache-2.0
// Everything that a branch reads, behind its one port to the channels: a cache of nodes, a cache of leaves, and
// a stream for points to sort and for queries. Nodes go first, since the walk waits for them.
module gw_knn_fetcher
  import gw_knn_pkg::*;
(
  input logic clk,
  input logic rst_n,
  input logic clear_i,
  input logic cached_i,

  input logic s_node_valid_i,
  output logic s_node_ready_o,
  input address_t s_node_i,
  output logic m_record_valid_o,
  input logic m_record_ready_i,
  output word_t m_record_o,

  input logic s_leaf_valid_i,
  output logic s_leaf_ready_o,
  input burst_t s_leaf_i,
  output logic m_points_valid_o,
  input logic m_points_ready_i,
  output word_t m_points_o,

  input logic stream_start_i,
  input line_t stream_line_i,
  input count_t stream_count_i,
  output logic m_stream_valid_o,
  input logic m_stream_ready_i,
  output word_t m_stream_o,

  output logic m_read_valid_o,
  input logic m_read_ready_i,
  output burst_t m_read_o,
  output logic [1:0] m_read_tag_o,
  input logic fill_valid_i,
  input word_t fill_i,
  input logic [1:0] fill_tag_i
);
  logic [2:0] asking, taken, filling;
  logic [1:0] first;
  burst_t bursts[3];

  assign first = 2'(lowest_of(8'(asking)));
  assign taken = m_read_valid_o ? '0 : 3'b1 << first;
  assign filling = 3'(fill_valid_i) << fill_tag_i;

  always_ff @(posedge clk) begin
    if (!m_read_valid_o) begin
      m_read_o <= bursts[first];
      m_read_tag_o <= first;
    end
    m_read_valid_o <= rst_n && (m_read_valid_o ? !m_read_ready_i : asking != '0);
  end

  gw_knn_cache #(
    .LINE_WORDS(1),
    .LINES(512),
    .PENDING(8)
  ) u_nodes (
    .clk,
    .rst_n,
    .clear_i,
    .enable_i(cached_i),
    .s_valid_i(s_node_valid_i),
    .s_ready_o(s_node_ready_o),
    .s_burst_i({s_node_i, 5'd1}),
    .m_valid_o(m_record_valid_o),
    .m_ready_i(m_record_ready_i),
    .m_data_o(m_record_o),
    .m_fetch_valid_o(asking[0]),
    .m_fetch_ready_i(taken[0]),
    .m_fetch_o(bursts[0]),
    .fill_valid_i(filling[0]),
    .fill_i
  );
  gw_knn_cache #(
    .LINE_WORDS(WORDS_PER_LINE),
    .LINES(64),
    .PENDING(32)
  ) u_leaves (
    .clk,
    .rst_n,
    .clear_i,
    .enable_i(cached_i),
    .s_valid_i(s_leaf_valid_i),
    .s_ready_o(s_leaf_ready_o),
    .s_burst_i(s_leaf_i),
    .m_valid_o(m_points_valid_o),
    .m_ready_i(m_points_ready_i),
    .m_data_o(m_points_o),
    .m_fetch_valid_o(asking[1]),
    .m_fetch_ready_i(taken[1]),
    .m_fetch_o(bursts[1]),
    .fill_valid_i(filling[1]),
    .fill_i
  );
  gw_knn_stream u_stream (
    .clk,
    .rst_n,
    .start_i(stream_start_i),
    .line_i(stream_line_i),
    .count_i(stream_count_i),
    .m_valid_o(m_stream_valid_o),
    .m_ready_i(m_stream_ready_i),
    .m_data_o(m_stream_o),
    .m_fetch_valid_o(asking[2]),
    .m_fetch_ready_i(taken[2]),
    .m_fetch_o(bursts[2]),
    .fill_valid_i(filling[2]),
    .fill_i
  );
endmodule
