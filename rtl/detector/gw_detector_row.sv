// SPDX-License-Identifier: Apache-2.0
// A row of lanes, with its own registers for the command that all rows share.
// additions_o counts the lanes that added, two cycles after the command. A command that fires has the sums
// held three cycles later and spikes_o ready after seven; the next may fire four cycles after it.
// With read_i, beat_o takes the held sums of the quad that quad_i names.
(* keep_hierarchy *)
module gw_detector_row
  import gw_detector_config_pkg::*;
  import gw_detector_pkg::*;
(
  input logic clk,
  input logic rst_n,

  input command_t command_i,
  input logic [COLUMNS-1:0] spikes_i,
  output logic [COLUMNS-1:0] spikes_o,
  output logic [$clog2(COLUMNS+1)-1:0] additions_o,

  input logic read_i,
  input logic [index_bits(QUADS)-1:0] quad_i,
  output logic [4*BITS-1:0] beat_o
);
  logic [4*QUADS-1:0] enable_q;
  // verilator lint_off UNUSEDSIGNAL
  logic [4*QUADS-1:0] spikes;
  // verilator lint_on UNUSEDSIGNAL
  logic [4*BITS-1:0] held[QUADS];
  logic [BITS-1:0] operand_q, threshold_q[2];
  logic [1:0] fire_q, forget_q, turn_q;
  logic load_q, step_q;

  assign spikes_o = spikes[COLUMNS-1:0];

  always_ff @(posedge clk) begin
    enable_q <= command_i.load ? '1 : command_i.add ? $bits(enable_q)'(spikes_i) : '0;
    load_q <= command_i.load;
    operand_q <= command_i.operand - 1'b1;
    additions_o <= load_q ? '0 : $bits(additions_o)'($countones(enable_q));
    // The sums are held a cycle after their last addition, while the accumulators load the next bias.
    fire_q <= {fire_q[0], command_i.fire};
    if (command_i.fire) begin
      threshold_q[0] <= command_i.threshold;
      forget_q[0] <= command_i.forget;
    end
    if (fire_q[1]) begin
      threshold_q[1] <= threshold_q[0];
      forget_q[1] <= forget_q[0];
    end
    turn_q <= fire_q[1] ? '0 : turn_q + 1'b1;
    step_q <= rst_n && (fire_q[1] || step_q && turn_q != 3);
    if (read_i) beat_o <= held[quad_i];
  end

  for (genvar i = 0; i < QUADS; i++) begin : g_quad
    gw_detector_quad #(
      .BITS(BITS)
    ) u_quad (
      .clk,
      .rst_n,
      .enable_i(enable_q[4*i+:4]),
      .load_i(load_q),
      .operand_i(operand_q),
      .hold_i(fire_q[1]),
      .held_o(held[i]),
      .step_i(step_q),
      .turn_i(turn_q),
      .forget_i(forget_q[1]),
      .threshold_i(threshold_q[1]),
      .spikes_o(spikes[4*i+:4])
    );
  end
endmodule
