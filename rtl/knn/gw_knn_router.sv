// SPDX-License-Identifier: Apache-2.0
// Decides which children of a node each query of a group enters. A query is a box: a point, or in a WITHIN
// sweep the cube of its radius. It enters the children on its side of each of the node's three planes, and on
// both sides of a plane that is within margin_i. With spill_i, a query that enters no child of k points or more
// enters all, so it meets at least k points if the cloud has them.
// wanted_o holds from the fourth cycle on which the node's inputs are steady; lanes_o follows child_i at once.
module gw_knn_router
  import gw_knn_pkg::*;
(
  input logic clk,

  input logic load_i,
  input logic [3:0] lane_i,
  input position_t low_i,
  input position_t high_i,

  input logic [LANES-1:0] lanes_i,  // the queries that entered the node
  input position_t centre_i,
  input coordinate_t margin_i,
  input logic [7:0] occupied_i,
  input logic [7:0] enough_i,
  input logic spill_i,
  output logic [7:0] wanted_o,

  input logic [2:0] child_i,
  output logic [LANES-1:0] lanes_o
);
  localparam logic [2:0][7:0] UPPER_HALF = {8'hF0, 8'hCC, 8'hAA};

  logic [15:0] above_q[3], below[3];
  coordinate_t below_q[3];
  logic [7:0] enough_q, entered[LANES], any;

  for (genvar a = 0; a < 3; a++) begin : g_axis
    assign below[a] = 16'(centre_i[a]) - 16'(margin_i);
    always_ff @(posedge clk) begin
      above_q[a] <= 16'(centre_i[a]) + 16'(margin_i);
      below_q[a] <= below[a][15] ? '0 : below[a][14:0];
    end
  end

  for (genvar lane = 0; lane < LANES; lane++) begin : g_lane
    position_t low_q, high_q;
    logic [2:0] lower_q, upper_q;
    logic [7:0] touched;
    logic spills_q;
    always_comb begin
      touched = '1;
      for (int a = 0; a < 3; a++) touched &= (lower_q[a] ? ~UPPER_HALF[a] : '0) | (upper_q[a] ? UPPER_HALF[a] : '0);
    end
    always_ff @(posedge clk) begin
      if (load_i && lane_i == 4'(lane)) begin
        low_q <= low_i;
        high_q <= high_i;
      end
      for (int a = 0; a < 3; a++) begin
        lower_q[a] <= 16'(low_q[a]) < above_q[a];
        upper_q[a] <= high_q[a] >= below_q[a];
      end
      spills_q <= spill_i && (touched & enough_q) == '0;
    end
    assign entered[lane] = !lanes_i[lane] ? '0 : spills_q ? '1 : touched;
    assign lanes_o[lane] = entered[lane][child_i];
  end

  always_comb begin
    any = '0;
    for (int lane = 0; lane < LANES; lane++) any |= entered[lane];
  end
  assign wanted_o = any & occupied_i;
  always_ff @(posedge clk) enough_q <= enough_i;
endmodule
