// SPDX-License-Identifier: Apache-2.0
// A block RAM that is read on every cycle, kept whole so that its many copies are synthesised once.
(* keep_hierarchy *)
module gw_engine_ram #(
  parameter int WIDTH = 64,
  parameter int DEPTH = 512
) (
  input logic clk,
  input logic write_i,
  input logic [$clog2(DEPTH)-1:0] write_address_i,
  input logic [WIDTH-1:0] write_data_i,
  input logic [$clog2(DEPTH)-1:0] read_address_i,
  output logic [WIDTH-1:0] read_data_o
);
  gw_ram #(
    .WIDTH(WIDTH),
    .DEPTH(DEPTH),
    .BLOCK(1)
  ) u_ram (
    .read_i(1'b1),
    .*
  );
endmodule
