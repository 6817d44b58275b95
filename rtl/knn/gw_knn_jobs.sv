// SPDX-License-Identifier: Apache-2.0
// Parallel depth-first construction: holds the nodes that wait to be split, and gives the deepest to any idle
// builder, with fresh lines of the heap for its children. Records are laid out in the order of their reports,
// so addresses depend on timing but the tree does not. A node that would pass the heap's end is not built, and
// sets full_o until the next start_i. idle_o falls two cycles after start_i.
module gw_knn_jobs
  import gw_knn_pkg::*;
#(
  parameter int BRANCHES = 2
) (
  input logic clk,
  input logic rst_n,

  input logic start_i,
  input count_t points_i,
  input line_t points_at_i,
  input line_t nodes_at_i,
  input line_t heap_at_i,
  input line_t heap_end_i,
  output logic idle_o,
  output logic full_o,

  input logic [BRANCHES-1:0] builder_idle_i,
  output logic [BRANCHES-1:0] start_o,
  output job_t job_o,
  output logic [3:0] level_o,
  output line_t block_o,

  input logic [BRANCHES-1:0] s_report_valid_i,
  output logic [BRANCHES-1:0] s_report_ready_o,
  input logic [BRANCHES-1:0] s_finished_i,
  input line_t s_child_source_i[BRANCHES],
  input count_t s_child_count_i[BRANCHES],
  input logic [3:0] s_child_level_i[BRANCHES],
  output address_t child_node_o
);
  localparam int BRANCH_BITS = BRANCHES > 1 ? $clog2(BRANCHES) : 1;

  enum logic [2:0] {
    TAKE,
    SIZE,
    RESERVE,
    CHECK,
    OFFER,
    START,
    DROP
  } state_q;
  logic [BRANCH_BITS-1:0] turn_q;
  logic push_q, retire_q, waiting, reports, drops;
  logic [3:0] pushed_level_q, level;
  job_t pushed_q, job;
  logic [13:0] stride_q;
  logic [23:0] end_q;

  gw_knn_frontier #(
    .WIDTH($bits(job_t))
  ) u_frontier (
    .clk,
    .rst_n,
    .push_i(push_q),
    .level_i(pushed_level_q),
    .data_i(pushed_q),
    .m_valid_o(waiting),
    .m_ready_i(state_q == TAKE),
    .m_level_o(level),
    .m_data_o(job),
    .retire_i(retire_q),
    .idle_o
  );

  assign s_report_ready_o = BRANCHES'(1) << turn_q;
  assign reports = s_report_valid_i[turn_q];
  assign drops = state_q == DROP && !reports;

  always_ff @(posedge clk) begin
    turn_q <= turn_q == BRANCH_BITS'(BRANCHES - 1) ? '0 : turn_q + 1'b1;
    push_q <= reports && !s_finished_i[turn_q];
    retire_q <= reports && s_finished_i[turn_q] || drops;
    pushed_q <= '{source: s_child_source_i[turn_q], count: s_child_count_i[turn_q], node: child_node_o};
    pushed_level_q <= s_child_level_i[turn_q];
    if (reports && !s_finished_i[turn_q]) child_node_o <= child_node_o + 1'b1;

    start_o <= '0;
    unique case (state_q)
      TAKE: begin
        job_o <= job;
        level_o <= level;
        if (waiting) state_q <= SIZE;
      end
      SIZE: begin
        stride_q <= stride_of(job_o.count);
        state_q <= RESERVE;
      end
      RESERVE: begin
        end_q <= 24'(block_o) + 24'({stride_q, 3'b0});
        state_q <= CHECK;
      end
      CHECK: state_q <= end_q > 24'(heap_end_i) ? DROP : OFFER;
      OFFER: begin
        start_o <= builder_idle_i & -builder_idle_i;
        if (builder_idle_i != '0) state_q <= START;
      end
      START: begin
        block_o <= line_t'(end_q);
        state_q <= TAKE;
      end
      default: begin
        full_o <= 1'b1;
        if (drops) state_q <= TAKE;
      end
    endcase

    if (start_i) begin
      push_q <= 1'b1;
      pushed_level_q <= ROOT_LEVEL;
      full_o <= 1'b0;
      block_o <= heap_at_i;
      pushed_q <= '{source: points_at_i, count: points_i, node: {nodes_at_i, 4'd0}};
      child_node_o <= {nodes_at_i, 4'd1};
    end
    if (!rst_n) begin
      state_q <= TAKE;
      turn_q <= '0;
      push_q <= '0;
      retire_q <= '0;
      full_o <= '0;
      start_o <= '0;
    end
  end
endmodule
