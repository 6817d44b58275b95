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

  output logic m_report_valid_o,
  input logic m_report_ready_i,
  output logic m_finished_o,
  output line_t m_child_source_o,
  output count_t m_child_count_o,
  output logic [3:0] m_child_level_o,
  input address_t child_node_i,

  input logic s_valid_i,
  output logic s_ready_o,
  input word_t s_data_i,

  output logic data_valid_o,
  output word_t data_o,
  output logic m_burst_valid_o,
  input logic m_burst_ready_i,
  output burst_t m_burst_o,
  input logic settled_i  // memory has confirmed every burst taken before this cycle
);
  enum logic [2:0] {
    IDLE,
    SCATTER,
    LOOK,
    JUDGE,
    ENTER,
    RECORD,
    FINISH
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
    .s_valid_i,
    .s_ready_o,
    .s_data_i,
    .take_o(take),
    .code_o(code),
    .slots_o(slots)
  );
  // The queues stay cleared while the builder is idle.
  gw_knn_queues u_queues (
    .clk,
    .rst_n,
    .start_i(idle_o),
    .block_i(m_child_source_o),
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
    .m_burst_valid_o(queued_burst_valid),
    .m_burst_ready_i,
    .m_burst_o(queued_burst)
  );

  assign idle_o = state_q == IDLE;
  assign m_finished_o = state_q == FINISH;
  assign m_report_valid_o = m_finished_o || state_q == ENTER && inner_q;
  assign m_burst_valid_o = queued_burst_valid || state_q == RECORD;
  assign m_burst_o = state_q == RECORD ? '{address: node_q, words: 5'd1} : queued_burst;
  assign entry = inner_q ? {1'b1, crowding_q, child_node_i} : {1'b0, leaf_count_q, m_child_source_o};

  always_ff @(posedge clk) begin
    data_valid_o <= queued_valid;
    if (queued_valid) data_o <= queued;
    finishing_q <= !idle_o && sorted;
    unique case (state_q)
      IDLE: begin
        node_q <= job_i.node;
        level_q <= level_i;
        m_child_source_o <= block_i;
        m_child_level_o <= level_i - 1'b1;
        stride_q <= stride_of(job_i.count);
        child_q <= '0;
        if (start_i) state_q <= SCATTER;
      end
      SCATTER: if (drained && settled_i) state_q <= LOOK;
      LOOK: begin
        m_child_count_o <= counts[child_q];
        state_q <= JUDGE;
      end
      JUDGE: begin
        inner_q <= m_child_count_o > 20'(leaf_points_i) && level_q != '0;
        leaf_count_q <= m_child_count_o > 20'(leaf_points_i) ? 8'(leaf_points_i) : 8'(m_child_count_o);
        crowding_q <= crowding_of(m_child_count_o);
        state_q <= ENTER;
      end
      ENTER:
      if (!inner_q || m_report_ready_i) begin
        data_o <= {entry, data_o[255:32]};
        data_valid_o <= &child_q;
        m_child_source_o <= m_child_source_o + 23'(stride_q);
        child_q <= child_q + 1'b1;
        state_q <= &child_q ? RECORD : LOOK;
      end
      RECORD: if (m_burst_ready_i) state_q <= FINISH;
      default: if (m_report_ready_i) state_q <= IDLE;
    endcase
    if (!rst_n) begin
      state_q <= IDLE;
      data_valid_o <= '0;
      finishing_q <= '0;
    end
  end

  logic unused_source;
  assign unused_source = ^job_i.source;
endmodule
