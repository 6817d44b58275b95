// SPDX-License-Identifier: Apache-2.0
// Walks the tree once for each group of queries and lists the leaves that any of them enters (see
// gw_knn_router), and after them a leaf of no points. It needs nothing back from the distance lanes, so it runs
// groups ahead of them, and that hides the latency of memory. Up to eight nodes are fetched at a time.
// A node's margin is reach_i / 8 times half its width, over 2 ** crowding: about the spacing of its points.
module gw_knn_walker
  import gw_knn_pkg::*;
(
  input logic clk,
  input logic rst_n,
  input logic within_i,
  input logic [4:0] k_i,
  input logic [7:0] reach_i,
  input inner_t root_i,

  input logic s_valid_i,
  output logic s_ready_o,
  input query_t s_query_i,
  input coordinate_t s_radius_i,

  output logic m_node_valid_o,
  input logic m_node_ready_i,
  output address_t m_node_o,
  input logic s_record_valid_i,
  output logic s_record_ready_o,
  input word_t s_record_i,

  output logic m_leaf_valid_o,
  input logic m_leaf_ready_i,
  output leaf_t m_leaf_o
);
  typedef struct packed {
    logic [LANES-1:0] lanes;
    position_t centre;
  } visit_t;

  enum logic [3:0] {
    LOAD,
    PLANT,
    WAIT,
    BOUND,
    COMPARE,
    CHOOSE,
    PICK,
    EMIT,
    CLOSE
  } state_q;
  logic [3:0] lane_q, loaded_lane_q, pushed_level_q, next_level, level;
  logic [7:0] occupied_q, enough, wanted, todo_q;
  logic [LANES-1:0] child_lanes;
  logic [2:0] child_q;
  logic loaded_q, popped, push_q, retire_q, walked, described, unused_room;
  position_t low_q, high_q;
  inner_t entry_q, next;
  visit_t pushed_q, next_visit, asked_q, visit;
  leaf_t [7:0] children;
  coordinate_t margin, radius;

  gw_knn_frontier #(
    .WIDTH($bits(visit_t) + 31)
  ) u_frontier (
    .clk,
    .rst_n,
    .push_i(push_q),
    .level_i(pushed_level_q),
    .data_i({pushed_q, entry_q[30:0]}),
    .m_valid_o(popped),
    .m_ready_i(!m_node_valid_o),
    .m_level_o(next_level),
    .m_data_o({next_visit, next[30:0]}),
    .retire_i(retire_q),
    .idle_o(walked)
  );
  assign next.inner = 1'b1;

  // The margin is worked out while the record is on its way. A node is asked for every other cycle at most.
  logic [3:0] asked_level_q, crowding_q;
  logic [4:0] scale_q;
  logic [2:0] asking_q;
  logic [30:0] scaled;
  coordinate_t margin_q;
  logic [$bits(visit_t)+3:0] noted_q;
  assign scaled = 31'(reach_i) << scale_q;

  always_ff @(posedge clk) begin
    m_node_valid_o <= rst_n && (m_node_valid_o ? !m_node_ready_i : popped);
    asking_q <= rst_n ? {asking_q[1:0], popped && !m_node_valid_o} : '0;
    if (!m_node_valid_o) begin
      m_node_o <= next.address;
      crowding_q <= next.crowding;
      asked_q <= next_visit;
      asked_level_q <= next_level;
    end
    scale_q <= 5'(asked_level_q) + 5'd9 - 5'(crowding_q);
    margin_q <= within_i ? '0 : scaled[30:27] != '0 ? '1 : scaled[26:12];
    if (asking_q[1]) noted_q <= {asked_q, asked_level_q};
  end

  gw_fifo #(
    .WIDTH($bits(visit_t) + 19),
    .DEPTH(16),
    .LATE_READY(1),
    .ASSURED(1)
  ) u_asked (
    .clk,
    .rst_n,
    .s_valid_i(asking_q[2]),
    .s_ready_o(unused_room),
    .s_data_i({noted_q, margin_q}),
    .m_valid_o(described),
    .m_ready_i(s_record_ready_o),
    .m_data_o({visit, level, margin})
  );

  assign children = s_record_i;
  always_comb for (int c = 0; c < 8; c++) enough[c] = children[c].inner || children[c].count >= 8'(k_i);

  gw_knn_router u_router (
    .clk,
    .load_i(loaded_q),
    .lane_i(loaded_lane_q),
    .low_i(low_q),
    .high_i(high_q),
    .lanes_i(visit.lanes),
    .centre_i(visit.centre),
    .margin_i(margin),
    .occupied_i(occupied_q),
    .enough_i(enough),
    .spill_i(!within_i),
    .wanted_o(wanted),
    .child_i(child_q),
    .lanes_o(child_lanes)
  );

  assign radius = within_i ? s_radius_i : '0;
  assign s_ready_o = state_q == LOAD;
  assign s_record_ready_o = state_q == PICK && todo_q == '0;
  assign m_leaf_valid_o = state_q == EMIT && !entry_q.inner || state_q == CLOSE;
  assign m_leaf_o = entry_q;

  always_ff @(posedge clk) begin
    loaded_q <= '0;
    push_q <= '0;
    retire_q <= '0;
    for (int c = 0; c < 8; c++) occupied_q[c] <= children[c].inner || children[c].count != '0;
    unique case (state_q)
      LOAD:
      if (s_valid_i) begin
        for (int a = 0; a < 3; a++) begin
          automatic logic [15:0] low = 16'(s_query_i.position[a]) - 16'(radius);
          automatic logic [15:0] high = 16'(s_query_i.position[a]) + 16'(radius);
          low_q[a] <= low[15] ? '0 : low[14:0];
          high_q[a] <= high[15] ? '1 : high[14:0];
        end
        loaded_q <= 1'b1;
        loaded_lane_q <= lane_q;
        lane_q <= s_query_i.ends_group ? '0 : lane_q + 1'b1;
        pushed_q <= '{lanes: ~(~LANES'(1) << lane_q), centre: {3{15'h4000}}};
        entry_q <= root_i;
        pushed_level_q <= ROOT_LEVEL;
        push_q <= s_query_i.ends_group;
        if (s_query_i.ends_group) state_q <= PLANT;
      end
      PLANT: state_q <= WAIT;
      WAIT: begin
        entry_q <= '0;
        if (s_record_valid_i && described) state_q <= BOUND;
        if (walked) state_q <= CLOSE;
      end
      BOUND: state_q <= COMPARE;
      COMPARE: state_q <= CHOOSE;
      CHOOSE: begin
        todo_q <= wanted;
        state_q <= PICK;
      end
      PICK: begin
        child_q <= lowest_of(todo_q);
        entry_q <= children[lowest_of(todo_q)];
        retire_q <= todo_q == '0;
        state_q <= todo_q == '0 ? WAIT : EMIT;
      end
      EMIT: begin
        // A child's centre is its parent's, with the octant for the lowest set bit and the bit below that set.
        for (int a = 0; a < 3; a++)
        pushed_q.centre[a] <= visit.centre[a] & ~(15'(!child_q[a]) << level) | 15'd1 << level >> 1;
        pushed_q.lanes <= child_lanes;
        pushed_level_q <= level - 1'b1;
        push_q <= entry_q.inner;
        todo_q[child_q] <= 1'b0;
        if (entry_q.inner || m_leaf_ready_i) state_q <= PICK;
      end
      default: if (m_leaf_ready_i) state_q <= LOAD;
    endcase
    if (!rst_n) begin
      state_q <= LOAD;
      lane_q <= '0;
      push_q <= '0;
      retire_q <= '0;
    end
  end

  logic unused;
  assign unused = ^{s_query_i.ends_chunk, scaled[11:0], next.inner};
endmodule
