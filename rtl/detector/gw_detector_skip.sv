// SPDX-License-Identifier: Apache-2.0
// Skips zero weights. An item of work becomes one cycle for each set bit of its mask, or one if there is none.
// Only non-zero weights are stored, in the order of those bits, so a pointer that counts them finds each.
// add_o, tap_o and work_o say which spikes a cycle needs, and command_o follows two cycles later.
// Items that fire end at least four cycles apart, as four lanes share a neuron circuit.
// Nothing after this module can stall. s_ready_o depends on no input.
module gw_detector_skip
  import gw_detector_config_pkg::*;
  import gw_detector_pkg::*;
(
  input logic clk,
  input logic rst_n,
  input load_t load_i,
  input logic idle_i,  // between frames

  input logic s_valid_i,
  output logic s_ready_o,
  input work_t s_work_i,
  input logic [MASK_BITS-1:0] s_mask_i,

  output logic busy_o,
  output logic add_o,
  output logic [5:0] tap_o,
  output work_t work_o,
  output command_t command_o
);
  localparam int POINTER_BITS = index_bits(VALUE_WORDS) + 3;

  work_t work_q;
  logic [MASK_BITS-1:0] mask_q, rest, lowest;
  logic [POINTER_BITS-1:0] pointer_q, first_pointer_q, value_q;
  logic [index_bits(NEURONS)-1:0] neuron_q;
  logic [63:0] values;
  logic [BITS-1:0] bias, threshold;
  logic [5:0] tap;
  logic [2:0] byte_q, fired_q;
  logic add, fire, load_q, add_q, fire_q, forget_q;

  assign rest = mask_q & (mask_q - 1'b1);
  assign lowest = mask_q ^ rest;
  assign add = busy_o && mask_q != '0;
  assign s_ready_o = !busy_o || rest == '0 && !(work_q.fire && fired_q != '0);
  assign fire = busy_o && s_ready_o && work_q.fire;

  always_comb begin
    tap = '0;
    for (int i = 0; i < MASK_BITS; i++) tap |= lowest[i] ? 6'(i) : '0;
  end

  gw_detector_table #(
    .SECTION(VALUES),
    .WIDTH(64),
    .DEPTH(VALUE_WORDS)
  ) u_values (
    .clk,
    .load_i,
    .read_i(add_o),
    .address_i(value_q[POINTER_BITS-1:3]),
    .data_o(values)
  );
  gw_detector_table #(
    .SECTION(CONSTANTS),
    .WIDTH(2 * BITS),
    .DEPTH(NEURONS)
  ) u_constants (
    .clk,
    .load_i,
    .read_i(work_o.load),
    .address_i(neuron_q),
    .data_o({threshold, bias})
  );

  always_ff @(posedge clk) begin
    mask_q <= s_ready_o ? s_mask_i : rest;
    if (s_ready_o) begin
      busy_o <= s_valid_i;
      work_q <= s_work_i;
    end

    if (add) pointer_q <= pointer_q + 1'b1;
    if (busy_o && work_q.starts) begin
      if (work_q.new_output) begin
        first_pointer_q <= pointer_q;
        neuron_q <= neuron_q + 1'b1;
      end else pointer_q <= first_pointer_q;
    end
    if (idle_i) begin
      pointer_q <= '0;
      neuron_q <= '1;
    end

    add_o <= add;
    tap_o <= tap;
    value_q <= pointer_q;
    work_o <= work_q;
    work_o.load <= busy_o && work_q.load;
    work_o.fire <= fire;
    fired_q <= {fired_q[1:0], fire};

    load_q <= work_o.load;
    add_q <= add_o;
    fire_q <= work_o.fire;
    forget_q <= work_o.forget;
    byte_q <= value_q[2:0];
    command_o <= '{
        load: load_q,
        add: add_q,
        fire: fire_q,
        forget: forget_q,
        operand: load_q ? bias : BITS'($signed(values[8*byte_q+:8])),
        threshold: threshold
    };
    if (!rst_n) busy_o <= 1'b0;
  end
endmodule
