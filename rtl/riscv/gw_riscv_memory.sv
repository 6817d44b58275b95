// SPDX-License-Identifier: Apache-2.0
// Single-port block RAM of 32-bit words, written by the byte. A read's word comes in the next cycle.
module gw_riscv_memory #(
  parameter int WORDS = 1024
) (
  input logic clk,
  input logic [$clog2(WORDS)-1:0] address_i,
  input logic [3:0] write_i,
  input logic [31:0] write_data_i,
  output logic [31:0] read_data_o
);
  (* ram_style = "block", no_rw_check *) logic [31:0] words[WORDS];

  always_ff @(posedge clk) begin
    for (int lane = 0; lane < 4; lane++) begin
      if (write_i[lane]) words[address_i][8*lane+:8] <= write_data_i[8*lane+:8];
    end
    read_data_o <= words[address_i];
  end
endmodule
