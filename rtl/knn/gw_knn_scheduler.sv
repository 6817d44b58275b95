// SPDX-License-Identifier: Apache-2.0
// Keyframe scheduling. The first query of a group is its keyframe; those that follow join it while they lie
// within span_i of it on every axis, up to group_size_i in all. A group shares one walk of the tree and one
// pass over the points found. No group spans two chunks. A query takes four cycles.
module gw_knn_scheduler
  import gw_knn_pkg::*;
(
  input logic clk,
  input logic rst_n,
  input logic [4:0] group_size_i,
  input coordinate_t span_i,

  output logic idle_o,
  input logic start_i,
  input count_t count_i,

  input logic valid_i,
  output logic ready_o,
  input word_t data_i,

  output logic valid_o,
  input logic ready_i,
  output query_t query_o,
  output coordinate_t radius_o
);
  enum logic [2:0] {
    Idle,
    Fetch,
    Take,
    Subtract,
    Compare,
    Emit,
    Close
  } state_q;
  slot_t [3:0] word_q;
  slot_t next_q;
  position_t keyframe_q, held_q, next;
  count_t left_q;
  logic [1:0] slot_q;
  logic [4:0] size_q;  // of the open group, whose latest query is held back until it is known to be the last
  logic signed [15:0] offset_q[3];
  logic [2:0] far_q;
  logic full_q, opens;

  assign next = position_of(next_q);
  assign opens = size_q == '0 || full_q || far_q != '0;
  assign idle_o = state_q == Idle;
  assign ready_o = state_q == Fetch;
  assign valid_o = state_q == Emit && size_q != '0 || state_q == Close;
  assign query_o = '{position: held_q, ends_group: opens || state_q == Close, ends_chunk: state_q == Close};

  always_ff @(posedge clk) begin
    unique case (state_q)
      Idle: begin
        {left_q, slot_q, size_q} <= {count_i, 2'd0, 5'd0};
        if (start_i) state_q <= Fetch;
      end
      Fetch: begin
        word_q <= data_i;
        if (valid_i) state_q <= Take;
      end
      Take: begin
        next_q <= word_q[slot_q];
        slot_q <= slot_q + 1'b1;
        left_q <= left_q - 1'b1;
        state_q <= Subtract;
      end
      Subtract: begin
        for (int a = 0; a < 3; a++) offset_q[a] <= 16'(next[a]) - 16'(keyframe_q[a]);
        state_q <= Compare;
      end
      Compare: begin
        for (int a = 0; a < 3; a++)
        far_q[a] <= offset_q[a][15] ? ~offset_q[a][14:0] >= span_i : offset_q[a][14:0] > span_i;
        full_q <= size_q >= group_size_i;
        state_q <= Emit;
      end
      Emit:
      if (!valid_o || ready_i) begin
        {held_q, radius_o} <= {next, next_q.spare[14:0]};
        if (opens) keyframe_q <= next;
        size_q <= opens ? 5'd1 : size_q + 1'b1;
        state_q <= left_q == '0 ? Close : slot_q == '0 ? Fetch : Take;
      end
      default: if (ready_i) state_q <= Idle;
    endcase
    if (!rst_n) state_q <= Idle;
  end
endmodule
