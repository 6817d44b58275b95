// SPDX-License-Identifier: Apache-2.0
// The squared distance from a query to a point, five cycles after the point's x, in a chain of three
// multipliers. The point's y comes one cycle after its x, and z two.
module gw_knn_distance
  import gw_knn_pkg::*;
(
  input logic clk,
  input position_t query_i,
  input position_t point_i,
  output logic [31:0] distance_o
);
  for (genvar a = 0; a < 3; a++) begin : g_axis
    // Kept, or Yosys would move the subtraction into the DSP's pre-adder, which feeds only one of the factors.
    (* keep *) logic signed [15:0] offset_q;
    logic signed [31:0] square_q, sum_q, earlier;
    if (a == 0) begin : g_first
      assign earlier = '0;
    end else begin : g_later
      assign earlier = g_axis[a-1].sum_q;
    end
    always_ff @(posedge clk) begin
      offset_q <= 16'(query_i[a]) - 16'(point_i[a]);
      square_q <= offset_q * offset_q;
      sum_q <= earlier + square_q;
    end
  end
  assign distance_o = g_axis[2].sum_q;
endmodule
