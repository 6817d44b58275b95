// SPDX-License-Identifier: Apache-2.0
// One branch: a builder and a search pipeline, which take turns at one read port and one write port.
//
//   build:   stream -> builder -> write_queue
//   search:  stream -> scheduler -> walker -> leaf cache -> engine -> results -> write_queue
//
// job_start_i needs builder_idle_o, and chunk_start_i needs chunk_ready_o, on the cycle before. busy_o rises two
// cycles after a chunk's start, and falls once memory holds all results and records.
module gw_knn_branch
  import gw_knn_pkg::*;
(
  input logic clk,
  input logic rst_n,
  // verilator lint_off UNUSEDSIGNAL
  input settings_t settings_i,
  // verilator lint_on UNUSEDSIGNAL
  input sweep_t sweep_i,
  input inner_t root_i,
  input logic build_start_i,
  input logic sweep_start_i,
  output logic busy_o,

  output logic builder_idle_o,
  input logic job_start_i,
  input job_t job_i,
  input logic [3:0] job_level_i,
  input line_t job_block_i,
  output logic m_report_valid_o,
  input logic m_report_ready_i,
  output logic m_finished_o,
  output line_t m_child_source_o,
  output count_t m_child_count_o,
  output logic [3:0] m_child_level_o,
  input address_t child_node_i,

  output logic chunk_ready_o,
  input logic chunk_start_i,
  input chunk_t chunk_i,

  output logic m_read_valid_o,
  input logic m_read_ready_i,
  output burst_t m_read_o,
  output logic [1:0] m_read_tag_o,
  input logic fill_valid_i,
  input word_t fill_i,
  input logic [1:0] fill_tag_i,

  output logic m_write_valid_o,
  input logic m_write_ready_i,
  output burst_t m_write_o,
  output logic m_write_data_valid_o,
  input logic m_write_data_ready_i,
  output word_t m_write_data_o,
  input logic [5:0] acknowledged_i
);
  logic node_valid, node_ready, record_valid, record_ready, leaf_valid, cache_room, count_room, leaf_ready;
  logic points_valid, points_ready, stream_valid, builder_takes, scheduler_takes;
  word_t record, points, stream;
  address_t node;
  leaf_t leaf;

  assign leaf_ready = cache_room && count_room;

  gw_knn_fetcher u_fetcher (
    .clk,
    .rst_n,
    .clear_i(build_start_i),
    .cached_i(settings_i.cached),
    .s_node_valid_i(node_valid),
    .s_node_ready_o(node_ready),
    .s_node_i(node),
    .m_record_valid_o(record_valid),
    .m_record_ready_i(record_ready),
    .m_record_o(record),
    .s_leaf_valid_i(leaf_valid && count_room && leaf.count != '0),
    .s_leaf_ready_o(cache_room),
    .s_leaf_i({leaf.line, 4'b0, 5'((leaf.count + 8'd3) >> 2)}),
    .m_points_valid_o(points_valid),
    .m_points_ready_i(points_ready),
    .m_points_o(points),
    .stream_start_i(job_start_i || chunk_start_i),
    .stream_line_i(job_start_i ? job_i.source : chunk_i.source),
    .stream_count_i(job_start_i ? job_i.count : chunk_i.count),
    .m_stream_valid_o(stream_valid),
    .m_stream_ready_i(builder_takes || scheduler_takes),
    .m_stream_o(stream),
    .m_read_valid_o,
    .m_read_ready_i,
    .m_read_o,
    .m_read_tag_o,
    .fill_valid_i,
    .fill_i,
    .fill_tag_i
  );

  logic built_valid, built_burst_valid, found_valid, found_burst_valid, burst_ready, settled;
  word_t built, found;
  burst_t built_burst, found_burst;

  gw_knn_builder u_builder (
    .clk,
    .rst_n,
    .leaf_points_i(settings_i.leaf_points),
    .burst_words_i(settings_i.burst_words),
    .idle_o(builder_idle_o),
    .start_i(job_start_i),
    .job_i,
    .level_i(job_level_i),
    .block_i(job_block_i),
    .m_report_valid_o,
    .m_report_ready_i,
    .m_finished_o,
    .m_child_source_o,
    .m_child_count_o,
    .m_child_level_o,
    .child_node_i,
    .s_valid_i(stream_valid),
    .s_ready_o(builder_takes),
    .s_data_i(stream),
    .data_valid_o(built_valid),
    .data_o(built),
    .m_burst_valid_o(built_burst_valid),
    .m_burst_ready_i(burst_ready),
    .m_burst_o(built_burst),
    .settled_i(settled)
  );

  gw_knn_write_queue u_write_queue (
    .clk,
    .rst_n,
    .s_burst_valid_i(built_burst_valid || found_burst_valid),
    .s_burst_ready_o(burst_ready),
    .s_burst_i(found_burst_valid ? found_burst : built_burst),
    .data_valid_i(built_valid || found_valid),
    .data_i(found_valid ? found : built),
    .settled_o(settled),
    .m_burst_valid_o(m_write_valid_o),
    .m_burst_ready_i(m_write_ready_i),
    .m_burst_o(m_write_o),
    .m_data_valid_o(m_write_data_valid_o),
    .m_data_ready_i(m_write_data_ready_i),
    .m_data_o(m_write_data_o),
    .acknowledged_i
  );

  logic scheduler_idle, scheduled_valid, scheduled_ready, grouped_valid, walker_ready, query_room;
  query_t scheduled, grouped;
  coordinate_t scheduled_radius, radius;
  logic [4:0] group_size_q;

  // Over CELLS neighbours, a query takes two lanes.
  always_ff @(posedge clk) begin
    group_size_q <= settings_i.group_size;
    if (settings_i.k > 5'(CELLS) && settings_i.group_size > 5'(LANES / 2)) group_size_q <= 5'(LANES / 2);
  end

  gw_knn_scheduler u_scheduler (
    .clk,
    .rst_n,
    .group_size_i(group_size_q),
    .span_i(settings_i.span),
    .idle_o(scheduler_idle),
    .start_i(chunk_start_i),
    .count_i(chunk_i.count),
    .s_valid_i(stream_valid),
    .s_ready_o(scheduler_takes),
    .s_data_i(stream),
    .m_valid_o(scheduled_valid),
    .m_ready_i(scheduled_ready),
    .m_query_o(scheduled),
    .m_radius_o(scheduled_radius)
  );
  gw_fifo #(
    .WIDTH($bits(query_t) + 15),
    .DEPTH(32),
    .LATE_READY(1)
  ) u_grouped (
    .clk,
    .rst_n,
    .s_valid_i(scheduled_valid),
    .s_ready_o(scheduled_ready),
    .s_data_i({scheduled, scheduled_radius}),
    .m_valid_o(grouped_valid),
    .m_ready_i(walker_ready && query_room),
    .m_data_o({grouped, radius})
  );
  gw_knn_walker u_walker (
    .clk,
    .rst_n,
    .within_i(sweep_i == WITHIN),
    .k_i(settings_i.k),
    .reach_i(settings_i.reach),
    .root_i,
    .s_valid_i(grouped_valid && query_room),
    .s_ready_o(walker_ready),
    .s_query_i(grouped),
    .s_radius_i(radius),
    .m_node_valid_o(node_valid),
    .m_node_ready_i(node_ready),
    .m_node_o(node),
    .s_record_valid_i(record_valid),
    .s_record_ready_o(record_ready),
    .s_record_i(record),
    .m_leaf_valid_o(leaf_valid),
    .m_leaf_ready_i(leaf_ready),
    .m_leaf_o(leaf)
  );

  logic query_valid, query_ready, count_valid, count_ready, key_valid, key_ready, ends_chunk;
  logic target_room, chunk_open, chunk_done;
  query_t query;
  logic [6:0] count;
  key_t key;
  line_t target;

  gw_fifo #(
    .WIDTH($bits(query_t)),
    .DEPTH(64),
    .LATE_READY(1)
  ) u_walked (
    .clk,
    .rst_n,
    .s_valid_i(grouped_valid && walker_ready),
    .s_ready_o(query_room),
    .s_data_i(grouped),
    .m_valid_o(query_valid),
    .m_ready_i(query_ready),
    .m_data_o(query)
  );
  gw_fifo #(
    .WIDTH(7),
    .DEPTH(64),
    .LATE_READY(1)
  ) u_counts (
    .clk,
    .rst_n,
    .s_valid_i(leaf_valid && cache_room),
    .s_ready_o(count_room),
    .s_data_i(leaf.count[6:0]),
    .m_valid_o(count_valid),
    .m_ready_i(count_ready),
    .m_data_o(count)
  );
  gw_knn_engine u_engine (
    .clk,
    .rst_n,
    .start_i(sweep_start_i),
    .last_only_i(sweep_i == MEASURE),
    .k_i(settings_i.k),
    .s_query_valid_i(query_valid),
    .s_query_ready_o(query_ready),
    .s_query_i(query),
    .s_leaf_valid_i(count_valid),
    .s_leaf_ready_o(count_ready),
    .s_leaf_count_i(count),
    .s_valid_i(points_valid),
    .s_ready_o(points_ready),
    .s_data_i(points),
    .m_valid_o(key_valid),
    .m_ready_i(key_ready),
    .m_key_o(key),
    .m_ends_chunk_o(ends_chunk)
  );

  gw_fifo #(
    .WIDTH($bits(line_t)),
    .DEPTH(4),
    .LATE_READY(1)
  ) u_targets (
    .clk,
    .rst_n,
    .s_valid_i(chunk_start_i),
    .s_ready_o(target_room),
    .s_data_i(chunk_i.target),
    .m_valid_o(chunk_open),
    .m_ready_i(chunk_done),
    .m_data_o(target)
  );
  gw_knn_results u_results (
    .clk,
    .rst_n,
    .radii_i(sweep_i == MEASURE),
    .target_i(target),
    .done_o(chunk_done),
    .s_valid_i(key_valid),
    .s_ready_o(key_ready),
    .s_key_i(key),
    .s_ends_chunk_i(ends_chunk),
    .data_valid_o(found_valid),
    .data_o(found),
    .m_burst_valid_o(found_burst_valid),
    .m_burst_ready_i(burst_ready),
    .m_burst_o(found_burst)
  );

  assign chunk_ready_o = scheduler_idle && target_room;
  always_ff @(posedge clk) busy_o <= !scheduler_idle || chunk_open || !settled;

  logic unused;
  assign unused = leaf.inner;
endmodule
