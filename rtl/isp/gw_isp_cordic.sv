// SPDX-License-Identifier: Apache-2.0
// Phase and amplitude of a phasor by vectoring CORDIC:
//   phase_o = atan2(q, i) in 2^-16 turns, amplitude_o = |phasor| * 1.6468 / 8.
// Takes a phasor on every cycle with en_i and answers 17 such cycles later.
module gw_isp_cordic
  import gw_isp_pkg::*;
(
  input logic clk,
  input logic en_i,
  input phasor_t phasor_i,
  output logic [15:0] phase_o,
  output logic [15:0] amplitude_o
);
  localparam int STEPS = 16;
  // atan(2^-step) in 2^-20 turns.
  // verilog_format: off
  localparam int ANGLES[STEPS] =
      '{131072, 77376, 40884, 20753, 10417, 5213, 2607, 1304, 652, 326, 163, 81, 41, 20, 10, 5};
  // verilog_format: on

  // One adder with a carry in, where a choice between a sum and a difference would make two.
  function automatic logic signed [21:0] add_or_subtract(logic signed [21:0] a, b, logic subtract);
    return 22'(({a, 1'b1} + {b ^ {22{subtract}}, subtract}) >> 1);
  endfunction

  for (genvar s = 0; s <= STEPS; s++) begin : g_step
    logic signed [21:0] x_q, y_q;
    logic [19:0] angle_q;
    if (s == 0) begin : g_fold
      // Half a turn brings the left half-plane within reach; the 8 rounds the final phase.
      always_ff @(posedge clk) begin
        if (en_i) begin
          x_q <= add_or_subtract('0, 22'(phasor_i.i) <<< 2, phasor_i.i[17]);
          y_q <= add_or_subtract('0, 22'(phasor_i.q) <<< 2, phasor_i.i[17]);
          angle_q <= {phasor_i.i[17], 19'd8};
        end
      end
    end else begin : g_rotate
      logic below;
      assign below = g_step[s-1].y_q[21];
      always_ff @(posedge clk) begin
        if (en_i) begin
          x_q <= add_or_subtract(g_step[s-1].x_q, g_step[s-1].y_q >>> (s - 1), below);
          y_q <= add_or_subtract(g_step[s-1].y_q, g_step[s-1].x_q >>> (s - 1), !below);
          angle_q <= g_step[s-1].angle_q + (below ? 20'(-ANGLES[s-1]) : 20'(ANGLES[s-1]));
        end
      end
    end
  end

  logic unused_remainder;
  assign unused_remainder = ^g_step[STEPS].y_q;
  assign phase_o = 16'(g_step[STEPS].angle_q >> 4);
  assign amplitude_o = 16'(g_step[STEPS].x_q >> 5);
endmodule
