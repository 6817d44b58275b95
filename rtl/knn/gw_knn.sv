// SPDX-License-Identifier: Apache-2.0
// k-nearest-neighbour search among points in HBM: BRANCHES branches build an octree together and then answer
// queries from it, over CHANNELS AXI4 channels of 256 bits that hold the lines of memory by turns. The host
// writes the registers and a command, and irq rises when memory holds the results. docs/papers/knn.md has the formats.
// A reset must last four cycles.
module gw_knn
  import gw_knn_pkg::*;
#(
  parameter int BRANCHES = 2,
  parameter int CHANNELS = 2
) (
  input logic clk,
  input logic rst_n,
  output logic irq,

  input logic [7:0] s_axil_awaddr,
  input logic s_axil_awvalid,
  output logic s_axil_awready,
  input logic [31:0] s_axil_wdata,
  input logic [3:0] s_axil_wstrb,
  input logic s_axil_wvalid,
  output logic s_axil_wready,
  output logic [1:0] s_axil_bresp,
  output logic s_axil_bvalid,
  input logic s_axil_bready,
  input logic [7:0] s_axil_araddr,
  input logic s_axil_arvalid,
  output logic s_axil_arready,
  output logic [31:0] s_axil_rdata,
  output logic [1:0] s_axil_rresp,
  output logic s_axil_rvalid,
  input logic s_axil_rready,

  output logic [31:0] m_axi_araddr[CHANNELS],
  output logic [7:0] m_axi_arlen[CHANNELS],
  output logic [2:0] m_axi_arsize[CHANNELS],
  output logic [1:0] m_axi_arburst[CHANNELS],
  output logic m_axi_arvalid[CHANNELS],
  input logic m_axi_arready[CHANNELS],
  input word_t m_axi_rdata[CHANNELS],
  input logic [1:0] m_axi_rresp[CHANNELS],
  input logic m_axi_rlast[CHANNELS],
  input logic m_axi_rvalid[CHANNELS],
  output logic m_axi_rready[CHANNELS],
  output logic [31:0] m_axi_awaddr[CHANNELS],
  output logic [7:0] m_axi_awlen[CHANNELS],
  output logic [2:0] m_axi_awsize[CHANNELS],
  output logic [1:0] m_axi_awburst[CHANNELS],
  output logic m_axi_awvalid[CHANNELS],
  input logic m_axi_awready[CHANNELS],
  output word_t m_axi_wdata[CHANNELS],
  output logic [31:0] m_axi_wstrb[CHANNELS],
  output logic m_axi_wlast[CHANNELS],
  output logic m_axi_wvalid[CHANNELS],
  input logic m_axi_wready[CHANNELS],
  input logic [1:0] m_axi_bresp[CHANNELS],
  input logic m_axi_bvalid[CHANNELS],
  output logic m_axi_bready[CHANNELS]
);
  localparam int CHANNEL_BITS = CHANNELS > 1 ? $clog2(CHANNELS) : 1;
  if (BRANCHES < 1 || BRANCHES > MAX_BRANCHES) begin : g_bad_branches
    $error("gw_knn: BRANCHES must be from 1 to 8");
  end
  if (CHANNELS > 32 || $countones(CHANNELS) != 1) begin : g_bad_channels
    $error("gw_knn: CHANNELS must be a power of two up to 32");
  end

  logic write, build_start, sweep_start, jobs_idle, chunks_idle, heap_full, read_error, write_error;
  logic [5:0] write_address, read_address;
  logic [31:0] write_data, read_data;
  logic [BRANCHES-1:0] enabled, busy;
  logic [CHANNEL_BITS-1:0] channel_mask;
  settings_t settings;
  sweep_t sweep;
  inner_t root;

  assign enabled = settings.branch_mask[BRANCHES-1:0];
  assign channel_mask = settings.channel_mask[CHANNEL_BITS-1:0];

  gw_axil_bus #(
    .ADDRESS_BITS(gw_knn_registers_pkg::REG_ADDRESS_BITS)
  ) u_bus (
    .*,
    .write_o(write),
    .write_address_o(write_address),
    .write_data_o(write_data),
    .read_address_o(read_address),
    .read_data_i(read_data)
  );
  gw_knn_control #(
    .BRANCHES(BRANCHES),
    .CHANNELS(CHANNELS)
  ) u_control (
    .clk,
    .rst_n,
    .write_i(write),
    .write_address_i(write_address),
    .write_data_i(write_data),
    .read_address_i(read_address),
    .read_data_o(read_data),
    .irq_o(irq),
    .settings_o(settings),
    .sweep_o(sweep),
    .root_o(root),
    .build_start_o(build_start),
    .sweep_start_o(sweep_start),
    .quiet_i(jobs_idle && chunks_idle && busy == '0),
    .heap_full_i(heap_full),
    .memory_error_i(read_error || write_error)
  );

  logic [BRANCHES-1:0] builder_idle, job_start, report_valid, report_ready, finished, chunk_ready, chunk_start;
  logic [3:0] job_level, child_level[BRANCHES];
  line_t job_block, child_source[BRANCHES];
  count_t child_count[BRANCHES];
  address_t child_node;
  job_t job;
  chunk_t chunk;

  gw_knn_jobs #(
    .BRANCHES(BRANCHES)
  ) u_jobs (
    .clk,
    .rst_n,
    .start_i(build_start),
    .points_i(settings.points),
    .points_at_i(settings.points_at),
    .nodes_at_i(settings.nodes_at),
    .heap_at_i(settings.heap_at),
    .heap_end_i(settings.heap_end),
    .idle_o(jobs_idle),
    .full_o(heap_full),
    .builder_idle_i(builder_idle & enabled),
    .start_o(job_start),
    .job_o(job),
    .level_o(job_level),
    .block_o(job_block),
    .s_report_valid_i(report_valid),
    .s_report_ready_o(report_ready),
    .s_finished_i(finished),
    .s_child_source_i(child_source),
    .s_child_count_i(child_count),
    .s_child_level_i(child_level),
    .child_node_o(child_node)
  );
  gw_knn_chunks #(
    .BRANCHES(BRANCHES)
  ) u_chunks (
    .clk,
    .rst_n,
    .start_i(sweep_start),
    .queries_i(settings.queries),
    .source_i(settings.queries_at),
    .target_i(sweep == MEASURE ? settings.queries_at : settings.results_at),
    .chunk_lines_i(settings.chunk_lines),
    .per_query_i(sweep == MEASURE ? 5'd1 : settings.k),
    .idle_o(chunks_idle),
    .ready_i(chunk_ready & enabled),
    .start_o(chunk_start),
    .chunk_o(chunk)
  );

  logic [BRANCHES-1:0] read_valid, read_ready, fill_valid, write_valid, write_ready, word_valid, word_ready;
  burst_t reads[BRANCHES], writes[BRANCHES];
  word_t fills[BRANCHES], words[BRANCHES];
  logic [1:0] read_tags[BRANCHES], fill_tags[BRANCHES];
  logic [5:0] acknowledged[BRANCHES];

  for (genvar b = 0; b < BRANCHES; b++) begin : g_branch
    gw_knn_branch u_branch (
      .clk,
      .rst_n,
      .settings_i(settings),
      .sweep_i(sweep),
      .root_i(root),
      .build_start_i(build_start),
      .sweep_start_i(sweep_start),
      .busy_o(busy[b]),
      .builder_idle_o(builder_idle[b]),
      .job_start_i(job_start[b]),
      .job_i(job),
      .job_level_i(job_level),
      .job_block_i(job_block),
      .m_report_valid_o(report_valid[b]),
      .m_report_ready_i(report_ready[b]),
      .m_finished_o(finished[b]),
      .m_child_source_o(child_source[b]),
      .m_child_count_o(child_count[b]),
      .m_child_level_o(child_level[b]),
      .child_node_i(child_node),
      .chunk_ready_o(chunk_ready[b]),
      .chunk_start_i(chunk_start[b]),
      .chunk_i(chunk),
      .m_read_valid_o(read_valid[b]),
      .m_read_ready_i(read_ready[b]),
      .m_read_o(reads[b]),
      .m_read_tag_o(read_tags[b]),
      .fill_valid_i(fill_valid[b]),
      .fill_i(fills[b]),
      .fill_tag_i(fill_tags[b]),
      .m_write_valid_o(write_valid[b]),
      .m_write_ready_i(write_ready[b]),
      .m_write_o(writes[b]),
      .m_write_data_valid_o(word_valid[b]),
      .m_write_data_ready_i(word_ready[b]),
      .m_write_data_o(words[b]),
      .acknowledged_i(acknowledged[b])
    );
  end

  gw_knn_read_switch #(
    .BRANCHES(BRANCHES),
    .CHANNELS(CHANNELS)
  ) u_reads (
    .*,
    .channel_mask_i(channel_mask),
    .error_o(read_error),
    .s_valid_i(read_valid),
    .s_ready_o(read_ready),
    .s_burst_i(reads),
    .s_tag_i(read_tags),
    .valid_o(fill_valid),
    .data_o(fills),
    .tag_o(fill_tags)
  );
  gw_knn_write_switch #(
    .BRANCHES(BRANCHES),
    .CHANNELS(CHANNELS)
  ) u_writes (
    .*,
    .channel_mask_i(channel_mask),
    .spare_only_i(sweep == MEASURE),
    .error_o(write_error),
    .s_valid_i(write_valid),
    .s_ready_o(write_ready),
    .s_burst_i(writes),
    .s_data_valid_i(word_valid),
    .s_data_ready_o(word_ready),
    .s_data_i(words),
    .acknowledged_o(acknowledged)
  );
endmodule
