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

  input logic node_valid_i,
  output logic node_ready_o,
  input address_t node_i,
  output logic record_valid_o,
  input logic record_ready_i,
  output word_t record_o,

  input logic leaf_valid_i,
  output logic leaf_ready_o,
  input burst_t leaf_i,
  output logic points_valid_o,
  input logic points_ready_i,
  output word_t points_o,

  input logic stream_start_i,
  input line_t stream_line_i,
  input count_t stream_count_i,
  output logic stream_valid_o,
  input logic stream_ready_i,
  output word_t stream_o,

  output logic read_valid_o,
  input logic read_ready_i,
  output burst_t read_o,
  output logic [1:0] read_tag_o,
  input logic fill_valid_i,
  input word_t fill_i,
  input logic [1:0] fill_tag_i
);
  logic [2:0] asking, taken, filling;
  logic [1:0] first;
  burst_t bursts[3];

  assign first = 2'(lowest_of(8'(asking)));
  assign taken = read_valid_o ? '0 : 3'b1 << first;
  assign filling = 3'(fill_valid_i) << fill_tag_i;

  always_ff @(posedge clk) begin
    if (!read_valid_o) {read_o, read_tag_o} <= {bursts[first], first};
    read_valid_o <= rst_n && (read_valid_o ? !read_ready_i : asking != '0);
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
    .valid_i(node_valid_i),
    .ready_o(node_ready_o),
    .burst_i({node_i, 5'd1}),
    .valid_o(record_valid_o),
    .ready_i(record_ready_i),
    .data_o(record_o),
    .fetch_valid_o(asking[0]),
    .fetch_ready_i(taken[0]),
    .fetch_o(bursts[0]),
    .fill_valid_i(filling[0]),
    .fill_i
  );
  gw_knn_cache #(
    .LINE_WORDS(LineWords),
    .LINES(64),
    .PENDING(32)
  ) u_leaves (
    .clk,
    .rst_n,
    .clear_i,
    .enable_i(cached_i),
    .valid_i(leaf_valid_i),
    .ready_o(leaf_ready_o),
    .burst_i(leaf_i),
    .valid_o(points_valid_o),
    .ready_i(points_ready_i),
    .data_o(points_o),
    .fetch_valid_o(asking[1]),
    .fetch_ready_i(taken[1]),
    .fetch_o(bursts[1]),
    .fill_valid_i(filling[1]),
    .fill_i
  );
  gw_knn_stream u_stream (
    .clk,
    .rst_n,
    .start_i(stream_start_i),
    .line_i(stream_line_i),
    .count_i(stream_count_i),
    .valid_o(stream_valid_o),
    .ready_i(stream_ready_i),
    .data_o(stream_o),
    .fetch_valid_o(asking[2]),
    .fetch_ready_i(taken[2]),
    .fetch_o(bursts[2]),
    .fill_valid_i(filling[2]),
    .fill_i
  );
endmodule
