// SPDX-License-Identifier: Apache-2.0
// The host's registers, which registers.yaml lists. Counters run from reset; read them between frames.
module gw_detector_registers
  import gw_detector_pkg::*;
  import gw_detector_registers_pkg::*;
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
  input logic [COUNT_BITS-1:0] additions_i
);
  logic [31:0] frames_q, outside_q;
  logic [63:0] weights_q, additions_q;
  logic [7:0][31:0] words;

  always_comb begin
    words = '0;
    words[REG_IMAGE] = address_o;
    words[REG_STATUS][REG_STATUS_LOADED_BIT] = loaded_i;
    words[REG_STATUS][REG_STATUS_REFUSED_BIT] = refused_i;
    words[REG_FRAMES] = frames_q;
    words[REG_OUTSIDE] = outside_q;
    words[REG_WEIGHTS+:2] = weights_q;
    words[REG_ADDITIONS+:2] = additions_q;
  end
  assign read_data_o = words[read_address_i];

  always_ff @(posedge clk) begin
    if (write_i && int'(write_address_i) == REG_IMAGE && !start_o) begin
      start_o <= 1'b1;
      address_o <= write_data_i & ~32'd7;
    end
    frames_q <= frames_q + 32'(frame_i);
    outside_q <= outside_q + 32'(outside_i);
    // The lanes' pipeline has no reset, and runs empty while the network loads.
    weights_q <= loaded_i ? weights_q + 64'(weight_i) : '0;
    additions_q <= loaded_i ? additions_q + 64'(additions_i) : '0;
    if (!rst_n) begin
      start_o <= '0;
      address_o <= '0;
      frames_q <= '0;
      outside_q <= '0;
    end
  end
endmodule
