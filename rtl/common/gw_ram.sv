// SPDX-License-Identifier: Apache-2.0
// One write port and one registered read port, in block RAM (BLOCK) or LUT RAM.
// Reading the word that is being written gives an undefined value.
module gw_ram #(
  parameter int WIDTH = 8,
  parameter int DEPTH = 32,
  parameter bit BLOCK = 0,
  localparam int ADDRESS_BITS = DEPTH > 1 ? $clog2(DEPTH) : 1
) (
  input logic clk,
  input logic write_i,
  input logic [ADDRESS_BITS-1:0] write_address_i,
  input logic [WIDTH-1:0] write_data_i,
  input logic read_i,
  input logic [ADDRESS_BITS-1:0] read_address_i,
  output logic [WIDTH-1:0] read_data_o
);
  if (BLOCK) begin : g_memory
    (* ram_style = "block", no_rw_check *) logic [WIDTH-1:0] words[DEPTH];
  end else begin : g_memory
    (* ram_style = "distributed", no_rw_check *) logic [WIDTH-1:0] words[DEPTH];
  end

  always_ff @(posedge clk) begin
    if (write_i) g_memory.words[write_address_i] <= write_data_i;
    if (read_i) read_data_o <= g_memory.words[read_address_i];
  end
endmodule
