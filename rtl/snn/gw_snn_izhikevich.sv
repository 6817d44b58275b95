// SPDX-License-Identifier: Apache-2.0
// One Euler step of Izhikevich's neuron, three enabled cycles after v_i and u_i and two after current_i:
//   change_o = (0.04 v^2 + 5 v + 140 - u + current) / 2**shift_i      v and current in 2**-7 mV
//   u_o      = u + a (b v - u)                                        u in 2**-15 mV
// Every product is rounded down. Firing and reset are gw_fire's.
module gw_snn_izhikevich
  import gw_snn_pkg::*;
(
  input logic clk,
  input logic enable_i,
  input logic [15:0] a_i,
  input logic signed [15:0] b_i,
  input logic [1:0] shift_i,
  input potential_t v_i,
  input sum_t u_i,
  input sum_t current_i,
  output logic signed [SUM_BITS+1:0] change_o,
  output sum_t u_o
);
  // 0.04 in 2**-20, and 5 in 2**-27 as the product with v is.
  localparam logic signed [16:0] SQUARE = 41943;
  localparam logic signed [32:0] LINEAR = 5 <<< 27;
  localparam logic signed [SUM_BITS+1:0] DRIVE = 140 <<< 7;

  // verilator lint_off UNUSEDSIGNAL
  logic signed [32:0] slope_q;
  logic signed [33:0] square_q;
  logic signed [31:0] target_q;
  logic signed [41:0] pull;
  // verilator lint_on UNUSEDSIGNAL
  // Yosys would move this into a DSP's pre-adder, and leave that register's reset pin floating.
  (* keep *) logic signed [SUM_BITS:0] gap_q;
  logic signed [SUM_BITS+1:0] drive_q, pull_q;
  potential_t v_q;
  sum_t u_q[3];

  assign pull = gap_q * $signed({1'b0, a_i});
  assign u_o = saturated(26'(u_q[2]) + pull_q);

  always_ff @(posedge clk) begin
    if (enable_i) begin
      v_q <= v_i;
      u_q <= '{u_i, u_q[0], u_q[1]};
      slope_q <= v_i * SQUARE + LINEAR;
      target_q <= v_i * b_i;

      square_q <= v_q * $signed(slope_q[32:15]);
      drive_q <= 26'(current_i) + DRIVE - 26'(u_q[0] >>> 8);
      gap_q <= $signed(target_q[31:7]) - 25'(u_q[0]);

      change_o <= (26'($signed(square_q[33:12])) + drive_q) >>> shift_i;
      pull_q <= pull[41:16];
    end
  end
endmodule
