// SPDX-License-Identifier: Apache-2.0
// Runs the lanes of a branch: loads the next group's queries behind the current ones, broadcasts the points of
// the group's leaves, one a cycle, and at a leaf of no points shifts the lists out, which takes 8 cycles (16 for
// k over 8). The same shift refills them: k keys of no distance, behind keys of zero that nothing displaces.
// start_i does one such shift for nothing, so it must follow every change of k_i.
module gw_knn_feeder
  import gw_knn_pkg::*;
(
  input logic clk,
  input logic rst_n,
  input logic start_i,
  input logic [4:0] k_i,
  input logic joined_i,

  input logic s_query_valid_i,
  output logic s_query_ready_o,
  input query_t s_query_i,

  input logic s_leaf_valid_i,
  output logic s_leaf_ready_o,
  input logic [6:0] s_leaf_count_i,

  input logic s_valid_i,
  output logic s_ready_o,
  input word_t s_data_i,

  // To the lanes, each at the time that gw_knn_lane_pair wants it.
  output position_t queries_o[LANES],
  output position_t point_o,
  output logic blank_o,
  output logic zero_o,
  output index_t index_o,
  output logic shift_o,

  // The lanes' last keys are their neighbours of rank rank_o. The group ends with rank 0.
  input logic room_i,
  output logic claim_o,  // a group's results will follow
  output logic [3:0] last_query_o,
  output logic ends_chunk_o,
  output logic store_o,
  output logic [3:0] rank_o
);
  enum logic [1:0] {
    SWAP,
    RUN,
    SHIFT
  } state_q;
  logic [3:0] query_q, staged_last_q, step_q;
  logic [4:0] rank_q;  // negative once k keys are out
  logic [5:0] point_q;
  logic staged_q, staged_ends_chunk_q, keeps_q, swaps, moves, ends_leaf, closes;
  slot_t [3:0] slots;
  slot_t slot_q;

  assign slots = s_data_i;
  assign s_query_ready_o = !staged_q;
  assign swaps = state_q == SWAP && staged_q;
  assign closes = s_leaf_count_i == '0;
  assign moves = state_q == RUN && s_leaf_valid_i && !closes && s_valid_i;
  assign ends_leaf = 7'(point_q) + 1'b1 == s_leaf_count_i;
  assign claim_o = state_q == RUN && s_leaf_valid_i && closes && room_i;
  assign s_leaf_ready_o = moves && ends_leaf || claim_o;
  assign s_ready_o = moves && (ends_leaf || &point_q[1:0]);

  for (genvar lane = 0; lane < LANES; lane++) begin : g_lane
    position_t next_q;
    always_ff @(posedge clk) begin
      if (!staged_q && query_q == (joined_i ? 4'(lane / 2) : 4'(lane))) next_q <= s_query_i.position;
      if (swaps) queries_o[lane] <= next_q;
    end
  end

  always_ff @(posedge clk) begin
    if (s_query_valid_i && s_query_ready_o) begin
      query_q <= s_query_i.ends_group ? '0 : query_q + 1'b1;
      staged_q <= s_query_i.ends_group;
      staged_last_q <= query_q;
      staged_ends_chunk_q <= s_query_i.ends_chunk;
    end
    if (swaps) begin
      staged_q <= 1'b0;
      last_query_o <= staged_last_q;
      ends_chunk_o <= staged_ends_chunk_q;
      state_q <= RUN;
    end
    if (moves) point_q <= ends_leaf ? '0 : point_q + 1'b1;
    if (state_q == SHIFT) begin
      step_q <= step_q - 1'b1;
      rank_q <= rank_q - 1'b1;
      if (step_q == '0) state_q <= SWAP;
    end
    if (claim_o || start_i) begin
      step_q <= joined_i ? 4'd15 : 4'd7;
      rank_q <= k_i - 1'b1;
      keeps_q <= claim_o;
      state_q <= SHIFT;
    end
    if (!rst_n) begin
      state_q <= SWAP;
      query_q <= '0;
      staged_q <= '0;
      point_q <= '0;
    end
    slot_q <= slots[point_q[1:0]];
  end

  logic shifts;
  index_t index;
  assign shifts = state_q == SHIFT;
  assign point_o[0] = slot_q.axis[0].value;
  gw_delay #(
    .WIDTH(15),
    .CYCLES(1)
  ) u_y (
    .clk,
    .rst_n,
    .data_i(slot_q.axis[1].value),
    .data_o(point_o[1])
  );
  // The reset keeps z in flip-flops: a shift register's output comes too late for the subtraction.
  gw_delay #(
    .WIDTH(15),
    .CYCLES(2),
    .RESET(1)
  ) u_z (
    .clk,
    .rst_n,
    .data_i(slot_q.axis[2].value),
    .data_o(point_o[2])
  );
  gw_delay #(
    .WIDTH(19),
    .CYCLES(5)
  ) u_index (
    .clk,
    .rst_n,
    .data_i(index_of(slot_q)),
    .data_o(index)
  );
  gw_delay #(
    .WIDTH(2),
    .CYCLES(6),
    .RESET(1)
  ) u_blank (
    .clk,
    .rst_n,
    .data_i({!moves, shifts && rank_q[4]}),
    .data_o({blank_o, zero_o})
  );
  gw_delay #(
    .WIDTH(6),
    .CYCLES(7),
    .RESET(1)
  ) u_shift (
    .clk,
    .rst_n,
    .data_i({shifts, shifts && keeps_q && !rank_q[4], rank_q[3:0]}),
    .data_o({shift_o, store_o, rank_o})
  );
  always_ff @(posedge clk) index_o <= blank_o ? '0 : index;
endmodule
