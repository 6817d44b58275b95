// SPDX-License-Identifier: Apache-2.0
// Corrects one frequency's phase: phase_o = phase_i - cyclic(phase_i) - offset - drift * warming.
// The cyclic error is interpolated in a table of 256 segments, each {rise, start}.
// Takes a phase on every cycle with en_i and answers 3 such cycles later.
module gw_isp_calibrate
  import gw_isp_pkg::*;
(
  input logic clk,
  input logic en_i,
  input calibration_t calibration_i,
  input logic signed [12:0] warming_i,

  input logic table_write_i,
  input logic [7:0] table_address_i,
  input logic [31:0] table_data_i,

  input logic [15:0] phase_i,
  output logic [15:0] phase_o
);
  logic signed [15:0] rise_q, start_q;
  logic [15:0] shift_q, phase_q, coarse_q, fine_q;
  (* keep *) logic [15:0] corrected_q;  // must wrap, so it stays out of DSP pre-adders: see gw_isp_merge
  assign phase_o = corrected_q;

  gw_ram #(
    .WIDTH(32),
    .DEPTH(256),
    .BLOCK(1)
  ) u_cyclic (
    .clk,
    .write_i(table_write_i),
    .write_address_i(table_address_i),
    .write_data_i(table_data_i),
    .read_i(en_i),
    .read_address_i(phase_i[15:8]),
    .read_data_o({rise_q, start_q})
  );

  always_ff @(posedge clk) begin
    shift_q <= calibration_i.offset + 16'((26'(calibration_i.drift) * 26'(warming_i) + 26'sd512) >>> 10);
    if (en_i) begin
      phase_q <= phase_i;
      coarse_q <= phase_q - start_q - shift_q;
      fine_q <= 16'((24'(rise_q) * signed'(24'(phase_q[7:0])) + 24'sd128) >>> 8);
      corrected_q <= coarse_q - fine_q;
    end
  end
endmodule
