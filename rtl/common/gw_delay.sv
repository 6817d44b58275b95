// SPDX-License-Identifier: Apache-2.0
// data_o is data_i of CYCLES enabled cycles ago. A pipeline that never stalls leaves en_i out.
// With RESET, the line holds zeros after reset, whatever en_i is. CYCLES = 0 is a wire.
module gw_delay #(
  parameter int WIDTH = 1,
  parameter int CYCLES = 2,
  parameter bit RESET = 0
) (
  // verilator lint_off UNUSEDSIGNAL
  input logic clk,
  input logic rst_n,
  input logic en_i = 1'b1,
  // verilator lint_on UNUSEDSIGNAL
  input logic [WIDTH-1:0] data_i,
  output logic [WIDTH-1:0] data_o
);
  if (CYCLES < 0) begin : g_bad_cycles
    $error("gw_delay: CYCLES must not be negative");
  end else if (CYCLES == 0) begin : g_wire
    assign data_o = data_i;
  end else begin : g_line
    logic [CYCLES-1:0][WIDTH-1:0] line_q;

    always_ff @(posedge clk) begin
      if (RESET && !rst_n) line_q <= '0;
      else if (en_i) line_q <= (CYCLES * WIDTH)'({line_q, data_i});
    end
    assign data_o = line_q[CYCLES-1];
  end
endmodule
