// SPDX-License-Identifier: Apache-2.0
// The memory of one section of a network's image, WIDTH low bits of each word. data_o follows a cycle after
// read_i, and holds until the next.
module gw_detector_table
  import gw_detector_pkg::*;
#(
  parameter section_t SECTION = MASKS,
  parameter int WIDTH = 36,
  parameter int DEPTH = 512,
  localparam int ADDRESS_BITS = index_bits(DEPTH)
) (
  input logic clk,
  // verilator lint_off UNUSEDSIGNAL
  input load_t load_i,
  // verilator lint_on UNUSEDSIGNAL

  input logic read_i,
  input logic [ADDRESS_BITS-1:0] address_i,
  output logic [WIDTH-1:0] data_o
);
  if (WIDTH > 64 || DEPTH >= 1 << 20) begin : g_bad_size
    $error("gw_detector_table: WIDTH must be at most 64, and DEPTH under 2**20");
  end

  gw_ram #(
    .WIDTH(WIDTH),
    .DEPTH(DEPTH),
    .BLOCK(DEPTH > 64)
  ) u_ram (
    .clk,
    .write_i(load_i.valid && load_i.section == SECTION),
    .write_address_i(ADDRESS_BITS'(load_i.index)),
    .write_data_i(WIDTH'(load_i.data)),
    .read_i,
    .read_address_i(address_i),
    .read_data_o(data_o)
  );
endmodule
