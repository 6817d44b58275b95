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

  input logic s_valid_i,
  output logic s_ready_o,
  input word_t s_data_i,

  output logic m_valid_o,
  input logic m_ready_i,
  output query_t m_query_o,
  output coordinate_t m_radius_o
);
  enum logic [2:0] {
    IDLE,
    FETCH,
    TAKE,
    SUBTRACT,
    COMPARE,
    EMIT,
    CLOSE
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
  assign idle_o = state_q == IDLE;
  assign s_ready_o = state_q == FETCH;
  assign m_valid_o = state_q == EMIT && size_q != '0 || state_q == CLOSE;
  assign m_query_o = '{position: held_q, ends_group: opens || state_q == CLOSE, ends_chunk: state_q == CLOSE};

  always_ff @(posedge clk) begin
    unique case (state_q)
      IDLE: begin
        left_q <= count_i;
        slot_q <= 2'd0;
        size_q <= 5'd0;
        if (start_i) state_q <= FETCH;
      end
      FETCH: begin
        word_q <= s_data_i;
        if (s_valid_i) state_q <= TAKE;
      end
      TAKE: begin
        next_q <= word_q[slot_q];
        slot_q <= slot_q + 1'b1;
        left_q <= left_q - 1'b1;
        state_q <= SUBTRACT;
      end
      SUBTRACT: begin
        for (int a = 0; a < 3; a++) offset_q[a] <= 16'(next[a]) - 16'(keyframe_q[a]);
        state_q <= COMPARE;
      end
      COMPARE: begin
        for (int a = 0; a < 3; a++)
        far_q[a] <= offset_q[a][15] ? ~offset_q[a][14:0] >= span_i : offset_q[a][14:0] > span_i;
        full_q <= size_q >= group_size_i;
        state_q <= EMIT;
      end
      EMIT:
      if (!m_valid_o || m_ready_i) begin
        held_q <= next;
        m_radius_o <= next_q.spare[14:0];
        if (opens) keyframe_q <= next;
        size_q <= opens ? 5'd1 : size_q + 1'b1;
        state_q <= left_q == '0 ? CLOSE : slot_q == '0 ? FETCH : TAKE;
      end
      default: if (m_ready_i) state_q <= IDLE;
    endcase
    if (!rst_n) state_q <= IDLE;
  end
endmodule
