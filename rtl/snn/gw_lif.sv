// SPDX-License-Identifier: Apache-2.0
// One time step of a leaky integrate-and-fire neuron, without a register: gw_leak, then gw_fire.
// leak_i is the share of the potential that a step loses, in 256ths; 0 gives an IF neuron.
// Tie what is constant to constants. With a variable leak, put a register between the two halves instead.
module gw_lif #(
  parameter int BITS = 16,
  parameter int CURRENT_BITS = BITS
) (
  input logic signed [BITS-1:0] potential_i,
  input logic signed [CURRENT_BITS-1:0] current_i,
  input logic [7:0] leak_i,
  input logic signed [BITS-1:0] threshold_i,
  input logic signed [BITS-1:0] reset_i,
  input logic subtract_i,
  output logic signed [BITS-1:0] potential_o,
  output logic spike_o
);
  logic signed [BITS-1:0] leaked;

  gw_leak #(
    .BITS(BITS)
  ) u_leak (
    .value_i(potential_i),
    .leak_i,
    .value_o(leaked)
  );
  gw_fire #(
    .BITS(BITS),
    .CURRENT_BITS(CURRENT_BITS)
  ) u_fire (
    .potential_i(leaked),
    .*
  );
endmodule
