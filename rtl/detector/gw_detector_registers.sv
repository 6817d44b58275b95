// SPDX-License-Identifier: Apache-2.0
// The host's registers, by byte address. Counters run from reset; read them between frames.
//   0x00 IMAGE      write: the 8-byte aligned DRAM address of a network, which starts the detector. Once a reset.
//   0x04 STATUS     bit 0: the network is loaded; bit 1: the DRAM refused a read
//   0x08 FRAMES     frames sent out
//   0x0c OUTSIDE    events dropped for lying outside the sensor
//   0x10 WEIGHTS    64 bits: non-zero weights offered to the lanes
//   0x18 ADDITIONS  64 bits: additions that the lanes made, the others having been gated
module gw_detector_registers
  import gw_detector_pkg::*;
(
  input logic clk,
  input logic rst_n,

  input logic write_i,
  input logic [2:0] write_address_i,
  input logic [31:0] write_data_i,
  input logic [2:0] read_address_i,
  output logic [31:0] read_data_o,

  output logic start_o,
  output logic [31:0] address_o,
  input logic loaded_i,
  input logic refused_i,
  input logic frame_i,
  input logic outside_i,
  input logic weight_i,
  input logic [CountBits-1:0] additions_i
);
  logic [31:0] frames_q, outside_q;
  logic [63:0] weights_q, additions_q;
  logic [7:0][31:0] words;

  assign words = {additions_q, weights_q, outside_q, frames_q, 30'b0, refused_i, loaded_i, address_o};
  assign read_data_o = words[read_address_i];

  always_ff @(posedge clk) begin
    if (write_i && write_address_i == '0 && !start_o) {start_o, address_o} <= {1'b1, write_data_i & ~32'd7};
    frames_q <= frames_q + 32'(frame_i);
    outside_q <= outside_q + 32'(outside_i);
    // The lanes' pipeline has no reset, and runs empty while the network loads.
    weights_q <= loaded_i ? weights_q + 64'(weight_i) : '0;
    additions_q <= loaded_i ? additions_q + 64'(additions_i) : '0;
    if (!rst_n) {start_o, address_o, frames_q, outside_q} <= '0;
  end
endmodule
