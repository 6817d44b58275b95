// SPDX-License-Identifier: Apache-2.0
// What the spiking chip's packets and instructions hold. blocks/snn/isa.py is the compiler's copy.
// verilator lint_off UNUSEDPARAM
package gw_snn_pkg;
  // A row is LANES neurons, whose weights from one axon are one word. A page is LANES neuron numbers.
  localparam int LANES = 16, LANE_BITS = 4;
  localparam int WEIGHT_BITS = 8, VALUE_BITS = 16, SUM_BITS = 24, POTENTIAL_BITS = 16, TRACE_BITS = 8;
  localparam int ID_BITS = 16, PAYLOAD_BITS = 40;
  // A leak is in 2**-LEAK_BITS. With mode_t's `fine`, a potential keeps FRACTION_BITS below its unit.
  localparam int LEAK_BITS = 16, FRACTION_BITS = 8;

  typedef logic signed [SUM_BITS-1:0] sum_t;
  typedef logic signed [POTENTIAL_BITS-1:0] potential_t;
  typedef logic signed [POTENTIAL_BITS+FRACTION_BITS-1:0] fine_potential_t;
  typedef logic [LANES-1:0][WEIGHT_BITS-1:0] weights_t;

  // The payload of a spike: its neuron's number on the chip, and 1 or an activation.
  typedef struct packed {
    logic [ID_BITS-1:0] id;
    sum_t value;
  } event_t;

  // Any other payload is {extension, target, word}. A word goes to the core's write address, which then steps on.
  // Only TO_NEURONS uses the extension.
  typedef enum logic [3:0] {
    TO_ADDRESS,
    TO_PAGES,
    TO_AXONS,
    TO_SYNAPSES,
    TO_WEIGHTS,
    TO_SUMS,
    TO_NEURONS,
    TO_ROUTES,
    TO_PROGRAM,
    TO_REGISTERS,
    TO_RISCV,
    DO_RUN,  // start the program afresh if the word is 1, else stop it
    DO_READ,  // send the 32 bits of weights at the write address to the host
    DO_MARK,  // for the manager: answer once the chip is quiet
    DO_TICK  // and then also begin a time step
  } target_t;

  typedef struct packed {
    logic valid;
    target_t target;
    logic [23:0] address;
    logic [3:0] extension;
    logic [31:0] word;
  } write_t;

  typedef enum logic [3:0] {
    OP_HALT,
    OP_MODE,  // the operand is a mode_t
    OP_WAIT,  // for `count` ticks, taking in events meanwhile
    OP_UPDATE,  // one step of `count` neurons, from rest if `fresh`, sending nothing if `mute`
    OP_LEARN,  // STDP on `count` axons, without earlier traces if `fresh`
    OP_LOOP  // go back to `target`, `count` times, or always if that is 0
  } opcode_t;

  typedef struct packed {
    opcode_t opcode;
    logic [1:0] spare;
    logic mute;
    logic fresh;
    logic [7:0] target;
    logic [15:0] count;
  } instruction_t;

  // The first four are SNN mode; IF is LIF without a leak. The last two are ANN mode.
  typedef enum logic [2:0] {
    MODEL_LIF,
    MODEL_INTEGRATOR,
    MODEL_IZHIKEVICH,
    MODEL_CUSTOM,
    MODEL_RELU,
    MODEL_LINEAR
  } model_t;

  typedef struct packed {
    logic strict;  // a fine potential must pass the threshold, by the least fraction
    logic [1:0] current_shift;  // the input is multiplied by 16**current_shift, so that a slow current can decay
    logic fine;  // the potential keeps its fraction
    logic [4:0] shift;  // the input is divided by 2**shift, or Izhikevich's step lasts 2**-shift ms
    logic filtered;  // the input passes a leaky synaptic current
    logic subtract;  // a spike subtracts the threshold
    model_t model;
  } mode_t;

  // Izhikevich's a (times the step, in 2**-16) and b (2**-15), and d and the first u (2**-15 mV).
  typedef struct packed {
    logic [15:0] a;
    logic signed [15:0] b;
    sum_t d;
    sum_t rest;
  } recovery_t;

  typedef struct packed {
    logic [2:0] decay;
    logic signed [WEIGHT_BITS-1:0] lowest;
    logic [TRACE_BITS-1:0] depression;
    logic [TRACE_BITS-1:0] potentiation;
  } stdp_t;

  typedef struct packed {
    logic spiked;
    logic [TRACE_BITS-1:0] level;
  } trace_t;

  function automatic sum_t saturated(logic signed [SUM_BITS+1:0] wide);
    logic [2:0] top = wide[SUM_BITS+1-:3];
    return top == '0 || top == '1 ? wide[SUM_BITS-1:0] : {top[2], {(SUM_BITS - 1) {!top[2]}}};
  endfunction

  // A trace loses 2**-decay of itself, rounded up so that it reaches zero, and a spike adds `rise`.
  function automatic trace_t next_trace(logic [TRACE_BITS-1:0] level, logic spiked, logic [TRACE_BITS-1:0] rise,
                                        logic [2:0] decay);
    logic signed [TRACE_BITS:0] loss = -$signed({1'b0, level}) >>> decay;
    logic [TRACE_BITS:0] sum = {1'b0, level} + loss + (spiked ? {1'b0, rise} : '0);
    return '{spiked: spiked, level: sum[TRACE_BITS] ? '1 : sum[TRACE_BITS-1:0]};
  endfunction
endpackage
// verilator lint_on UNUSEDPARAM
