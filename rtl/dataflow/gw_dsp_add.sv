// SPDX-License-Identifier: Apache-2.0
// Two 24-bit additions in one DSP, with no register. A caller may lay several sums side by side in each,
// as long as none of them overflows.
(* keep_hierarchy *)
module gw_dsp_add (
  input logic [1:0][23:0] a_i,
  input logic [1:0][23:0] b_i,
  output logic [1:0][23:0] sum_o
);
  (* use_dsp = "simd" *) logic [23:0] low;
  (* use_dsp = "simd" *) logic [23:0] high;

  assign low = a_i[0] + b_i[0];
  assign high = a_i[1] + b_i[1];
  assign sum_o = {high, low};
endmodule
