// SPDX-License-Identifier: Apache-2.0
// Everything that a pixel needs no neighbours for: CORDIC and calibration in a lane per frequency, the
// cascade across the lanes, and grading. Lanes from `frequencies_i` up are ignored.
// Takes a pixel on every cycle with en_i, whatever the number of frequencies, and answers 44 such cycles later.
module gw_isp_measure
  import gw_isp_pkg::*;
(
  input logic clk,
  input logic rst_n,
  input logic en_i,
  input logic [2:0] frequencies_i,
  input measuring_t settings_i,

  input logic table_write_i,
  input logic [10:0] table_address_i,  // {lane, segment}
  input logic [31:0] table_data_i,

  input logic valid_i,
  input phasor_t [LANES-1:0] phasors_i,
  input exposure_t exposure_i,

  output logic valid_o,
  output pixel_t pixel_o
);
  localparam int CORDIC_CYCLES = 17, CALIBRATE_CYCLES = 3, MERGE_CYCLES = 4, GRADE_CYCLES = 4;
  localparam int FUSED_AT = CORDIC_CYCLES + CALIBRATE_CYCLES + (LANES - 1) * MERGE_CYCLES;

  logic [15:0] amplitude_q[LANES];
  logic [LANES-1:0] dark_q;

  for (genvar l = 0; l < LANES; l++) begin : g_lane
    logic [15:0] measured, amplitude, calibrated;
    estimate_t estimate;

    gw_isp_cordic u_cordic (
      .clk,
      .en_i,
      .phasor_i(phasors_i[l]),
      .phase_o(measured),
      .amplitude_o(amplitude)
    );
    gw_isp_calibrate u_calibrate (
      .clk,
      .en_i,
      .calibration_i(settings_i.calibration[l]),
      .warming_i(settings_i.warming),
      .table_write_i(table_write_i && table_address_i[10:8] == 3'(l)),
      .table_address_i(table_address_i[7:0]),
      .table_data_i,
      .phase_i(measured),
      .phase_o(calibrated)
    );

    always_ff @(posedge clk) begin
      if (en_i) begin
        amplitude_q[l] <= 3'(l) < frequencies_i ? amplitude : '0;
        dark_q[l] <= 3'(l) < frequencies_i && amplitude < settings_i.dark;
      end
    end

    if (l == 0) begin : g_first
      assign estimate = '{phase: {calibrated, 4'd0}, default: '0};
    end else begin : g_merge
      logic [15:0] phase;
      if (l == 1) begin : g_at_once
        assign phase = calibrated;
      end else begin : g_in_turn
        gw_delay #(
          .WIDTH(16),
          .CYCLES((l - 1) * MERGE_CYCLES)
        ) u_wait (
          .clk,
          .rst_n(1'b1),
          .en_i,
          .data_i(calibrated),
          .data_o(phase)
        );
      end
      gw_isp_merge u_merge (
        .clk,
        .en_i,
        .merge_i(settings_i.merge[l]),
        .estimate_i(g_lane[l-1].estimate),
        .phase_i(phase),
        .estimate_o(estimate)
      );
    end
  end

  logic [18:0] total, amplitudes;
  logic dark;
  exposure_t exposure;
  always_comb begin
    total = '0;
    for (int l = 0; l < LANES; l++) total += 19'(amplitude_q[l]);
  end
  gw_delay #(
    .WIDTH(20),
    .CYCLES(FUSED_AT - CORDIC_CYCLES - 1)
  ) u_amplitudes (
    .clk,
    .rst_n(1'b1),
    .en_i,
    .data_i({|dark_q, total}),
    .data_o({dark, amplitudes})
  );
  gw_delay #(
    .WIDTH($bits(exposure_t)),
    .CYCLES(FUSED_AT)
  ) u_exposure (
    .clk,
    .rst_n(1'b1),
    .en_i,
    .data_i(exposure_i),
    .data_o(exposure)
  );

  gw_isp_grade u_grade (
    .clk,
    .en_i,
    .grading_i(settings_i.grading),
    .estimate_i(g_lane[LANES-1].estimate),
    .exposure_i(exposure),
    .amplitudes_i(amplitudes),
    .dark_i(dark),
    .pixel_o
  );

  gw_delay #(
    .CYCLES(FUSED_AT + GRADE_CYCLES),
    .RESET(1)
  ) u_valid (
    .clk,
    .rst_n,
    .en_i,
    .data_i(valid_i),
    .data_o(valid_o)
  );
endmodule
