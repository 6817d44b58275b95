// SPDX-License-Identifier: Apache-2.0
// A core's instruction memory and control. Instructions take a cycle, or until the engine is done.
// While the program waits or is stopped, listening_o lets packets in.
module gw_snn_sequencer
  import gw_snn_pkg::*;
#(
  parameter int INSTRUCTIONS = 32
) (
  input logic clk,
  input logic rst_n,
  input logic enable_i,
  input write_t write_i,
  input logic tick_i,
  input logic engine_busy_i,
  output mode_t mode_o,
  // Pulses, with operands that stay until the engine is done.
  output logic update_o,
  output logic learn_o,
  output logic [15:0] count_o,
  output logic fresh_o,
  output logic mute_o,
  output logic running_o,
  output logic listening_o
);
  localparam int COUNTER_BITS = $clog2(INSTRUCTIONS);

  // verilator lint_off UNUSEDSIGNAL
  instruction_t instruction;
  // verilator lint_on UNUSEDSIGNAL
  logic [COUNTER_BITS-1:0] counter_q, counter_next;
  logic [15:0] ticks_q, rounds_q;
  logic run, started_q, done, again;

  gw_snn_table #(
    .TARGET(TO_PROGRAM),
    .WIDTH(32),
    .DEPTH(INSTRUCTIONS)
  ) u_program (
    .clk,
    .write_i,
    .read_i(enable_i),
    .address_i(counter_next),
    .data_o(instruction)
  );

  assign run = write_i.valid && write_i.target == DO_RUN;
  assign count_o = instruction.count;
  assign fresh_o = instruction.fresh;
  assign mute_o = instruction.mute;
  assign update_o = running_o && instruction.opcode == OP_UPDATE && !started_q;
  assign learn_o = running_o && instruction.opcode == OP_LEARN && !started_q;
  assign listening_o = !running_o || instruction.opcode == OP_WAIT;
  assign again = instruction.opcode == OP_LOOP && (count_o == 0 || rounds_q != count_o);

  always_comb begin
    case (instruction.opcode)
      OP_WAIT: done = tick_i && ticks_q == count_o;
      OP_UPDATE, OP_LEARN: done = started_q && !engine_busy_i;
      default: done = 1'b1;
    endcase
    if (run) counter_next = '0;
    else if (!running_o || !done) counter_next = counter_q;
    else counter_next = again ? instruction.target[COUNTER_BITS-1:0] : counter_q + 1;
  end

  always_ff @(posedge clk) begin
    if (enable_i) begin
      counter_q <= counter_next;
      started_q <= running_o && !done && !run;
      if (run) begin
        running_o <= write_i.word[0];
        ticks_q <= 1;
        rounds_q <= 0;
      end else if (running_o) begin
        case (instruction.opcode)
          OP_MODE: mode_o <= count_o[$bits(mode_t)-1:0];
          OP_WAIT: if (tick_i) ticks_q <= done ? 1 : ticks_q + 1;
          OP_LOOP: if (count_o != 0) rounds_q <= again ? rounds_q + 1 : 0;
          OP_UPDATE, OP_LEARN: ;
          default: running_o <= 1'b0;
        endcase
      end
    end
    if (!rst_n) running_o <= 1'b0;
  end
endmodule
