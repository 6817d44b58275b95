// SPDX-License-Identifier: Apache-2.0
// Two lanes, each of which measures its query against one point a cycle and keeps the CELLS smallest keys in
// order. With joined_i both hold the same query, and what falls off the first list enters the second.
// blank_i, five cycles after a point's x, replaces its distance by none, or with zero_i by zero. index_i and
// shift_i come a cycle later; shift_i inserts at the front whatever the key, which moves the lists out by last_o.
module gw_knn_lane_pair
  import gw_knn_pkg::*;
(
  input logic clk,
  input logic joined_i,
  input position_t [1:0] queries_i,
  input position_t point_i,
  input logic blank_i,
  input logic zero_i,
  input index_t index_i,
  input logic shift_i,
  output key_t [1:0] last_o
);
  for (genvar lane = 0; lane < 2; lane++) begin : g_lane
    logic [31:0] distance, distance_q;
    gw_knn_distance u_distance (
      .clk,
      .query_i(queries_i[lane]),
      .point_i,
      .distance_o(distance)
    );
    always_ff @(posedge clk) distance_q <= blank_i ? {zero_i ? 2'b00 : NO_NEIGHBOUR, 30'b0} : distance;
    assign last_o[lane] = g_cell[lane*CELLS+CELLS-1].key_q;
  end

  for (genvar i = 0; i < 2 * CELLS; i++) begin : g_cell
    key_t key_q, fresh;
    logic yields;
    assign fresh = {g_lane[i/CELLS].distance_q, index_i};
    assign yields = shift_i || fresh < key_q;
    if (i == 0) begin : g_front
      always_ff @(posedge clk) if (yields) key_q <= fresh;
    end else begin : g_behind
      always_ff @(posedge clk)
        if (yields)
          key_q <= g_cell[i-1].yields && (i != CELLS || joined_i) ? g_cell[i-1].key_q : fresh;
    end
  end
endmodule
