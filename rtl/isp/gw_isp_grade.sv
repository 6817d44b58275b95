// SPDX-License-Identifier: Apache-2.0
// Turns a fused phase into a distance, less the pixel's pattern, and judges it.
//   confidence = min(1, intensity * gain) * (1 - 2 * worst residual)
//   multipath  = disagreement > floor and disagreement * amplitude^2 > shot * level + read,
// the second being a chi-square test of the frequencies' disagreement against the pixel's own noise.
// Takes a pixel on every cycle with en_i and answers 4 such cycles later.
module gw_isp_grade
  import gw_isp_pkg::*;
(
  input logic clk,
  input logic en_i,
  input grading_t grading_i,

  input estimate_t estimate_i,
  input exposure_t exposure_i,
  input logic [18:0] amplitudes_i,  // summed over the frequencies
  input logic dark_i,

  output pixel_t pixel_o
);
  logic saturated, dark, ambiguous, above_floor;
  gw_delay #(
    .WIDTH(4),
    .CYCLES(3)
  ) u_flags (
    .clk,
    .rst_n(1'b1),
    .en_i,
    .data_i({
      exposure_i.saturated,
      dark_i,
      estimate_i.worst > grading_i.ambiguity,
      estimate_i.disagreement > 33'(grading_i.multipath_floor)
    }),
    .data_o({saturated, dark, ambiguous, above_floor})
  );

  distance_t measured_q, distance_q;
  logic signed [19:0] corrected_q, span;
  logic signed [11:0] pattern_q;
  logic [15:0] intensity_q[3];
  logic [8:0] agreement_q[2];
  logic [19:0] strength_q;
  logic [7:0] confidence_q;
  logic [32:0] disagreement_q[2];
  logic [25:0] power_q;
  logic [46:0] evidence_q;
  logic [38:0] noise_q[3];
  assign span = 20'(grading_i.span);

  always_ff @(posedge clk) begin
    if (en_i) begin
      measured_q <= 18'((38'(estimate_i.phase) * 38'(grading_i.span) + (38'd1 << 19)) >> 20);
      pattern_q <= exposure_i.pattern;
      intensity_q[0] <= 16'((32'(amplitudes_i) * 32'(grading_i.intensity_gain) + 32'd32768) >> 16);
      agreement_q[0] <= 9'd256 - estimate_i.worst[19:11];
      disagreement_q[0] <= estimate_i.disagreement;
      noise_q[0] <= 39'(exposure_i.level) * 39'(grading_i.multipath_shot);

      corrected_q <= signed'(20'(measured_q)) - 20'(pattern_q);
      intensity_q[1] <= intensity_q[0];
      strength_q <= 20'((32'(intensity_q[0]) * 32'(grading_i.confidence_gain)) >> 12);
      agreement_q[1] <= agreement_q[0];
      disagreement_q[1] <= disagreement_q[0];
      power_q <= 26'(intensity_q[0][15:3]) * 26'(intensity_q[0][15:3]);
      noise_q[1] <= noise_q[0] + 39'(grading_i.multipath_read);

      distance_q <= 18'(corrected_q < 0 ? corrected_q + span : corrected_q >= span ? corrected_q - span : corrected_q);
      intensity_q[2] <= intensity_q[1];
      confidence_q <= 8'((16'(strength_q > 20'd255 ? 8'd255 : strength_q[7:0]) * 16'(agreement_q[1])) >> 8);
      evidence_q <= 47'((59'(disagreement_q[1]) * 59'(power_q)) >> 12);
      noise_q[2] <= noise_q[1];

      pixel_o.distance <= distance_q;
      pixel_o.intensity <= intensity_q[2];
      pixel_o.confidence <= confidence_q;
      pixel_o.flags <= '{
          multipath: above_floor && evidence_q > 47'(noise_q[2]),
          flying: 1'b0,
          out_of_range: distance_q < grading_i.nearest || distance_q > grading_i.farthest,
          ambiguous: ambiguous,
          dark: dark,
          saturated: saturated
      };
    end
  end
endmodule
