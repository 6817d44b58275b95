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

  input logic valid_i,
  output logic ready_o,
  input query_t query_i,
  input coordinate_t radius_i,

  output logic node_valid_o,
  input logic node_ready_i,
  output address_t node_o,
  input logic record_valid_i,
  output logic record_ready_o,
  input word_t record_i,

  output logic leaf_valid_o,
  input logic leaf_ready_i,
  output leaf_t leaf_o
);
  typedef struct packed {
    logic [Lanes-1:0] lanes;
    position_t centre;
  } visit_t;

  enum logic [3:0] {
    Load,
    Plant,
    Wait,
    Bound,
    Compare,
    Choose,
    Pick,
    Emit,
    Close
  } state_q;
  logic [3:0] lane_q, loaded_lane_q, pushed_level_q, next_level, level;
  logic [7:0] occupied_q, enough, wanted, todo_q;
  logic [Lanes-1:0] child_lanes;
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
    .valid_o(popped),
    .ready_i(!node_valid_o),
    .level_o(next_level),
    .data_o({next_visit, next[30:0]}),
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
    node_valid_o <= rst_n && (node_valid_o ? !node_ready_i : popped);
    asking_q <= rst_n ? {asking_q[1:0], popped && !node_valid_o} : '0;
    if (!node_valid_o)
      {node_o, crowding_q, asked_q, asked_level_q} <= {next.address, next.crowding, next_visit, next_level};
    scale_q <= 5'(asked_level_q) + 5'd9 - 5'(crowding_q);
    margin_q <= within_i ? '0 : scaled[30:27] != '0 ? '1 : scaled[26:12];
    if (asking_q[1]) noted_q <= {asked_q, asked_level_q};
  end

  gw_knn_fifo #(
    .WIDTH($bits(visit_t) + 19),
    .DEPTH(16),
    .ASSURED(1)
  ) u_asked (
    .clk,
    .rst_n,
    .s_valid_i(asking_q[2]),
    .s_ready_o(unused_room),
    .s_data_i({noted_q, margin_q}),
    .m_valid_o(described),
    .m_ready_i(record_ready_o),
    .m_data_o({visit, level, margin})
  );

  assign children = record_i;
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

  assign radius = within_i ? radius_i : '0;
  assign ready_o = state_q == Load;
  assign record_ready_o = state_q == Pick && todo_q == '0;
  assign leaf_valid_o = state_q == Emit && !entry_q.inner || state_q == Close;
  assign leaf_o = entry_q;

  always_ff @(posedge clk) begin
    {loaded_q, push_q, retire_q} <= '0;
    for (int c = 0; c < 8; c++) occupied_q[c] <= children[c].inner || children[c].count != '0;
    unique case (state_q)
      Load:
      if (valid_i) begin
        for (int a = 0; a < 3; a++) begin
          automatic logic [15:0] low = 16'(query_i.position[a]) - 16'(radius);
          automatic logic [15:0] high = 16'(query_i.position[a]) + 16'(radius);
          low_q[a] <= low[15] ? '0 : low[14:0];
          high_q[a] <= high[15] ? '1 : high[14:0];
        end
        {loaded_q, loaded_lane_q} <= {1'b1, lane_q};
        lane_q <= query_i.ends_group ? '0 : lane_q + 1'b1;
        pushed_q <= '{lanes: ~(~Lanes'(1) << lane_q), centre: {3{15'h4000}}};
        {entry_q, pushed_level_q, push_q} <= {root_i, RootLevel, query_i.ends_group};
        if (query_i.ends_group) state_q <= Plant;
      end
      Plant: state_q <= Wait;
      Wait: begin
        entry_q <= '0;
        if (record_valid_i && described) state_q <= Bound;
        if (walked) state_q <= Close;
      end
      Bound: state_q <= Compare;
      Compare: state_q <= Choose;
      Choose: begin
        todo_q <= wanted;
        state_q <= Pick;
      end
      Pick: begin
        child_q <= lowest_of(todo_q);
        entry_q <= children[lowest_of(todo_q)];
        retire_q <= todo_q == '0;
        state_q <= todo_q == '0 ? Wait : Emit;
      end
      Emit: begin
        // A child's centre is its parent's, with the octant for the lowest set bit and the bit below that set.
        for (int a = 0; a < 3; a++)
        pushed_q.centre[a] <= visit.centre[a] & ~(15'(!child_q[a]) << level) | 15'd1 << level >> 1;
        {pushed_q.lanes, pushed_level_q, push_q} <= {child_lanes, level - 1'b1, entry_q.inner};
        todo_q[child_q] <= 1'b0;
        if (entry_q.inner || leaf_ready_i) state_q <= Pick;
      end
      default: if (leaf_ready_i) state_q <= Load;
    endcase
    if (!rst_n) begin
      state_q <= Load;
      {lane_q, push_q, retire_q} <= '0;
    end
  end

  logic unused;
  assign unused = ^{query_i.ends_chunk, scaled[11:0], next.inner};
endmodule
