// SPDX-License-Identifier: Apache-2.0
// Cuts the queries into chunks of chunk_lines_i lines and gives each, in order, to a branch that is ready.
// A chunk's target takes per_query_i slots for each query. idle_o falls on the cycle after start_i.
module gw_knn_chunks
  import gw_knn_pkg::*;
#(
  parameter int BRANCHES = 2
) (
  input logic clk,
  input logic rst_n,

  input logic start_i,
  input count_t queries_i,
  input line_t source_i,
  input line_t target_i,
  input logic [7:0] chunk_lines_i,
  input logic [4:0] per_query_i,
  output logic idle_o,

  input logic [BRANCHES-1:0] ready_i,
  output logic [BRANCHES-1:0] start_o,
  output chunk_t chunk_o
);
  enum logic [1:0] {
    IDLE,
    SIZE,
    OFFER,
    START
  } state_q;
  count_t left_q, whole;
  logic [11:0] step_q;
  logic [4:0] per_query_q;

  assign whole = 20'({chunk_lines_i, 6'b0});
  assign idle_o = state_q == IDLE;

  always_ff @(posedge clk) begin
    per_query_q <= per_query_i;
    step_q <= 12'(chunk_lines_i) * 12'(per_query_q);
    start_o <= '0;
    unique case (state_q)
      IDLE: begin
        left_q <= queries_i;
        chunk_o.source <= source_i;
        chunk_o.target <= target_i;
        if (start_i) state_q <= SIZE;
      end
      SIZE: begin
        chunk_o.count <= left_q < whole ? left_q : whole;
        state_q <= left_q == '0 ? IDLE : OFFER;
      end
      OFFER: begin
        start_o <= ready_i & -ready_i;
        if (ready_i != '0) state_q <= START;
      end
      START: begin
        left_q <= left_q - chunk_o.count;
        chunk_o.source <= chunk_o.source + 23'(chunk_lines_i);
        chunk_o.target <= chunk_o.target + 23'(step_q);
        state_q <= SIZE;
      end
    endcase
    if (!rst_n) begin
      state_q <= IDLE;
      start_o <= '0;
    end
  end
endmodule
