// SPDX-License-Identifier: Apache-2.0
// Splits one node of the octree at a time: streams its points into its children's queues, waits until memory
// holds them, reports each child that must be split in turn, writes the node's record, and reports that it has
// finished. A leaf at level 0 holds identical points, of which only the first leaf_points_i can ever be among
// the k nearest. Words to write are never refused, and leave within a cycle of their request.
module gw_knn_builder
  import gw_knn_pkg::*;
(
  input logic clk,
  input logic rst_n,
  input logic [6:0] leaf_points_i,
  input logic [4:0] burst_words_i,

  output logic idle_o,
  input logic start_i,
  input job_t job_i,
  input logic [3:0] level_i,
  input line_t block_i,  // 8 * stride_of(job_i.count) free lines

  output logic report_valid_o,
  input logic report_ready_i,
  output logic finished_o,
  output line_t child_source_o,
  output count_t child_count_o,
  output logic [3:0] child_level_o,
  input address_t child_node_i,

  input logic valid_i,
  output logic ready_o,
  input word_t data_i,

  output logic data_valid_o,
  output word_t data_o,
  output logic burst_valid_o,
  input logic burst_ready_i,
  output burst_t burst_o,
  input logic settled_i  // memory has confirmed every burst taken before this cycle
);
  enum logic [2:0] {
    Idle,
    Scatter,
    Look,
    Judge,
    Enter,
    Record,
    Finish
  } state_q;
  address_t node_q;
  logic [13:0] stride_q;
  logic [3:0] level_q, take, crowding_q;
  logic [2:0] code, child_q;
  logic [7:0] leaf_count_q;
  logic hold, sorted, drained, finishing_q, inner_q, queued_valid, queued_burst_valid;
  slot_t [3:0] slots;
  count_t [7:0] counts;
  word_t queued;
  burst_t queued_burst;
  logic [31:0] entry;

  gw_knn_sorter u_sorter (
    .clk,
    .rst_n,
    .start_i,
    .count_i(job_i.count),
    .level_i(level_q),
    .hold_i(hold),
    .idle_o(sorted),
    .valid_i,
    .ready_o,
    .data_i,
    .take_o(take),
    .code_o(code),
    .slots_o(slots)
  );
  // The queues stay cleared while the builder is idle.
  gw_knn_queues u_queues (
    .clk,
    .rst_n,
    .start_i(idle_o),
    .block_i(child_source_o),
    .stride_i(stride_q),
    .burst_words_i,
    .finishing_i(finishing_q),
    .drained_o(drained),
    .counts_o(counts),
    .take_i(take),
    .code_i(code),
    .slots_i(slots),
    .hold_o(hold),
    .data_valid_o(queued_valid),
    .data_o(queued),
    .burst_valid_o(queued_burst_valid),
    .burst_ready_i,
    .burst_o(queued_burst)
  );

  assign idle_o = state_q == Idle;
  assign finished_o = state_q == Finish;
  assign report_valid_o = finished_o || state_q == Enter && inner_q;
  assign burst_valid_o = queued_burst_valid || state_q == Record;
  assign burst_o = state_q == Record ? '{address: node_q, words: 5'd1} : queued_burst;
  assign entry = inner_q ? {1'b1, crowding_q, child_node_i} : {1'b0, leaf_count_q, child_source_o};

  always_ff @(posedge clk) begin
    data_valid_o <= queued_valid;
    if (queued_valid) data_o <= queued;
    finishing_q <= !idle_o && sorted;
    unique case (state_q)
      Idle: begin
        {node_q, level_q, child_source_o} <= {job_i.node, level_i, block_i};
        child_level_o <= level_i - 1'b1;
        stride_q <= stride_of(job_i.count);
        child_q <= '0;
        if (start_i) state_q <= Scatter;
      end
      Scatter: if (drained && settled_i) state_q <= Look;
      Look: begin
        child_count_o <= counts[child_q];
        state_q <= Judge;
      end
      Judge: begin
        inner_q <= child_count_o > 20'(leaf_points_i) && level_q != '0;
        leaf_count_q <= child_count_o > 20'(leaf_points_i) ? 8'(leaf_points_i) : 8'(child_count_o);
        crowding_q <= crowding_of(child_count_o);
        state_q <= Enter;
      end
      Enter:
      if (!inner_q || report_ready_i) begin
        data_o <= {entry, data_o[255:32]};
        data_valid_o <= &child_q;
        child_source_o <= child_source_o + 23'(stride_q);
        child_q <= child_q + 1'b1;
        state_q <= &child_q ? Record : Look;
      end
      Record: if (burst_ready_i) state_q <= Finish;
      default: if (report_ready_i) state_q <= Idle;
    endcase
    if (!rst_n) begin
      state_q <= Idle;
      {data_valid_o, finishing_q} <= '0;
    end
  end

  logic unused_source;
  assign unused_source = ^job_i.source;
endmodule
