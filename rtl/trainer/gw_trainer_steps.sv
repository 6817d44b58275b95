// SPDX-License-Identifier: Apache-2.0
// step_o[k] is valid_i of k cycles ago: the enable of stage k of a pipeline, and step_o[STAGES] marks its result.
module gw_trainer_steps #(
  parameter int STAGES = 3
) (
  input logic clk,
  input logic rst_n,
  input logic valid_i,
  output logic [STAGES:0] step_o
);
  logic [STAGES-1:0] later_q;

  assign step_o = {later_q, valid_i};
  always_ff @(posedge clk) later_q <= rst_n ? step_o[STAGES-1:0] : '0;
endmodule
