// SPDX-License-Identifier: Apache-2.0
// I and Q of every frequency from its samples a[k] = level + amplitude * cos(phase - 2 pi k / N):
//   N = 4: I = (a0 - a2) / 2, Q = (a1 - a3) / 2;  N = 3: I = (2 a0 - a1 - a2) / 3, Q = (a1 - a2) / sqrt(3).
// Samples that the sensor lacks must be zero. Takes a pixel on every cycle with en_i and answers 2 later.
module gw_isp_demodulate
  import gw_isp_pkg::*;
(
  input logic clk,
  input logic rst_n,
  input logic en_i,
  input logic four_phases_i,
  input logic [12:0] saturation_i,

  input logic valid_i,
  input sample_t [LANES-1:0][3:0] samples_i,
  input sample_t pattern_i,

  output logic valid_o,
  output phasor_t [LANES-1:0] phasors_o,
  output exposure_t exposure_o
);
  // The divisors above, times 32 units a code, with 11 fraction bits.
  logic signed [16:0] gain_i, gain_q;
  assign gain_i = four_phases_i ? 17'sd32768 : 17'sd21845;
  assign gain_q = four_phases_i ? 17'sd32768 : 17'sd37837;

  logic [LANES-1:0] saturated_q;
  for (genvar l = 0; l < LANES; l++) begin : g_lane
    logic [13:0] a[4];
    logic [3:0] clipped;
    for (genvar k = 0; k < 4; k++) begin : g_sample
      assign a[k] = 14'(samples_i[l][k]);
      assign clipped[k] = a[k] >= 14'(saturation_i);
    end

    logic signed [13:0] i_q, q_q;
    always_ff @(posedge clk) begin
      if (en_i) begin
        i_q <= a[0] - a[2] + (four_phases_i ? '0 : a[0] - a[1]);
        q_q <= a[1] - (four_phases_i ? a[3] : a[2]);
        saturated_q[l] <= |clipped;
        phasors_o[l].i <= 18'((29'(i_q) * 29'(gain_i) + 29'sd1024) >>> 11);
        phasors_o[l].q <= 18'((29'(q_q) * 29'(gain_q) + 29'sd1024) >>> 11);
      end
    end
  end

  logic valid_q;
  logic [13:0] level_q;
  sample_t pattern_q;
  always_ff @(posedge clk) begin
    if (en_i) begin
      level_q <= g_lane[0].a[0] + g_lane[0].a[1] + g_lane[0].a[2] + g_lane[0].a[3];
      pattern_q <= pattern_i;
      exposure_o <= '{saturated: |saturated_q, level: level_q, pattern: pattern_q};
      valid_o <= valid_q;
      valid_q <= valid_i;
    end
    if (!rst_n) begin
      valid_o <= '0;
      valid_q <= '0;
    end
  end
endmodule
