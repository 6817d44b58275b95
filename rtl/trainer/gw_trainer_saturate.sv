// SPDX-License-Identifier: Apache-2.0
// y_o is x_i, or the nearest value that OUT_BITS can hold. Both are signed. Combinational.
module gw_trainer_saturate #(
  parameter int IN_BITS = 8,
  parameter int OUT_BITS = 4
) (
  input logic signed [IN_BITS-1:0] x_i,
  output logic signed [OUT_BITS-1:0] y_o
);
  if (OUT_BITS >= IN_BITS) begin : g_fits
    assign y_o = OUT_BITS'(x_i);
  end else begin : g_narrows
    logic fits;
    assign fits = &x_i[IN_BITS-1:OUT_BITS-1] || ~|x_i[IN_BITS-1:OUT_BITS-1];
    assign y_o = fits ? x_i[OUT_BITS-1:0] : {x_i[IN_BITS-1], {(OUT_BITS - 1) {!x_i[IN_BITS-1]}}};
  end
endmodule
