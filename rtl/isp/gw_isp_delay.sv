// SPDX-License-Identifier: Apache-2.0
// data_o is data_i of DEPTH enabled cycles ago: the side band of a pipeline that stalls, which gw_delay cannot be.
module gw_isp_delay #(
  parameter int WIDTH = 1,
  parameter int DEPTH = 2
) (
  input logic clk,
  input logic en_i,
  input logic [WIDTH-1:0] data_i,
  output logic [WIDTH-1:0] data_o
);
  if (DEPTH < 1) begin : g_bad_depth
    $error("gw_isp_delay: DEPTH must be at least 1");
  end

  for (genvar d = 0; d <= DEPTH; d++) begin : g_tap
    logic [WIDTH-1:0] data;
    if (d == 0) begin : g_input
      assign data = data_i;
    end else begin : g_register
      always_ff @(posedge clk) if (en_i) data <= g_tap[d-1].data;
    end
  end
  assign data_o = g_tap[DEPTH].data;
endmodule
