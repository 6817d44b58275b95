// SPDX-License-Identifier: Apache-2.0
// One step of the cascade: unwraps the estimate so far against one more frequency and takes their weighted
// mean. With a and b the wraps of the two within their joint range, and everything modulo one turn,
//   residual = b * held - a * new, between -1/2 and 1/2,
//   phase    = held_factor * held + new_factor * new + residual_factor * residual,
// which is the Chinese remainder solution with no table, search or division.
// Takes a pixel on every cycle with en_i and answers 4 such cycles later.
module gw_isp_merge
  import gw_isp_pkg::*;
(
  input logic clk,
  input logic en_i,
  input merge_t merge_i,
  input estimate_t estimate_i,
  input logic [15:0] phase_i,
  output estimate_t estimate_o
);
  // Kept, or Yosys 0.69 moves the subtraction into the next DSP's wider pre-adder, where it does not wrap.
  (* keep *) logic signed [19:0] residual_q;
  logic [19:0] whole_q[2], correction_q, size_q, phase_q, worst_q;
  logic [14:0] scaled_q;

  logic [19:0] earlier_worst;
  logic [32:0] earlier_disagreement;
  gw_delay #(
    .WIDTH(20),
    .CYCLES(2)
  ) u_worst (
    .clk,
    .rst_n(1'b1),
    .en_i,
    .data_i(estimate_i.worst),
    .data_o(earlier_worst)
  );
  gw_delay #(
    .WIDTH(33),
    .CYCLES(3)
  ) u_disagreement (
    .clk,
    .rst_n(1'b1),
    .en_i,
    .data_i(estimate_i.disagreement),
    .data_o(earlier_disagreement)
  );

  always_ff @(posedge clk) begin
    if (en_i) begin
      residual_q <= estimate_i.phase * 20'(merge_i.new_wraps) - {phase_i * 16'(merge_i.held_wraps), 4'd0};
      whole_q[0] <= signed'(estimate_i.phase) * 20'(merge_i.held_factor)
          + signed'({phase_i * 16'(merge_i.new_factor), 4'd0});

      whole_q[1] <= whole_q[0];
      correction_q <= 20'((37'(residual_q) * 37'(merge_i.residual_factor) + 37'sd65536) >>> 17);
      size_q <= residual_q[19] ? -residual_q : residual_q;

      phase_q <= whole_q[1] + correction_q;
      worst_q <= size_q > earlier_worst ? size_q : earlier_worst;
      scaled_q <= 15'((36'(size_q) * 36'(merge_i.noise_scale) + (36'd1 << 20)) >> 21);

      estimate_o <= '{
          phase: phase_q,
          worst: worst_q,
          disagreement: earlier_disagreement + 33'(scaled_q) * 33'(scaled_q)
      };
    end
  end
endmodule
