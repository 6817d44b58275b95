// SPDX-License-Identifier: Apache-2.0
// Four lanes: an accumulator each, and one neuron circuit that serves their four potentials in turn.
// An accumulator is clocked only with its enable_i, so a zero activation leaves it still. hold_i copies the
// sums, which frees the accumulators. Four cycles of step_i, with turn_i from 0 to 3, then give each potential
// one time step and leave spikes_o. A potential halves in each step and is zeroed by a spike or by forget_i.
(* keep_hierarchy *)
module gw_detector_quad #(
  parameter int BITS = 16
) (
  input logic clk,
  input logic rst_n,

  input logic [3:0] enable_i,
  input logic load_i,  // the sums become the operand
  input logic [BITS-1:0] operand_i,  // less one

  input logic hold_i,
  output logic [4*BITS-1:0] held_o,

  input logic step_i,
  input logic [1:0] turn_i,
  input logic forget_i,
  input logic [BITS-1:0] threshold_i,
  output logic [3:0] spikes_o
);
  logic [3:0][BITS-1:0] sums_q, potentials_q;
  logic [BITS-1:0] next_potential;
  logic spike;

  gw_lif #(
    .BITS(BITS)
  ) u_neuron (
    .potential_i(potentials_q[0]),
    .current_i(held_o[turn_i*BITS+:BITS]),
    .leak_i(8'd128),
    .threshold_i(threshold_i),
    .reset_i('0),
    .subtract_i(1'b0),
    .potential_o(next_potential),
    .spike_o(spike)
  );

  always_ff @(posedge clk) begin
    // As a subtraction, the shared operand feeds the carry chain and the load fits in the adder's own LUTs.
    for (int i = 0; i < 4; i++) if (enable_i[i]) sums_q[i] <= operand_i - (load_i ? '1 : ~sums_q[i]);
    if (hold_i) held_o <= sums_q;
    if (step_i) begin
      potentials_q <= {forget_i ? BITS'(0) : next_potential, potentials_q[3:1]};
      spikes_o <= {spike, spikes_o[3:1]};
    end
    if (!rst_n) potentials_q <= '0;
  end
endmodule
