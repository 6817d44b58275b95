// SPDX-License-Identifier: Apache-2.0
// Trains a network with one hidden layer by back-propagation: forward pass, error, gradients, update and stopping
// test. The host loads samples and weights over AXI-Lite, starts it, and reads the result when irq rises.
// docs/papers/trainer.md gives the arithmetic, and registers.yaml the registers. m_axi is used only with EXTERNAL.
module gw_trainer
  import gw_trainer_pkg::*;
#(
  parameter int INPUTS = 2,
  parameter int HIDDEN = 3,
  parameter int OUTPUTS = 1,
  parameter int MAX_SAMPLES = 128,
  parameter int WORD = 18,
  parameter int FRACTION = 14,
  parameter int GUARD = 12,  // further fraction bits in weights and velocities
  parameter int RATE_SHIFT = 8,  // the learning rate is 2**-RATE_SHIFT
  parameter int MOMENTUM_SHIFT = 9,  // momentum is 1 - 2**-MOMENTUM_SHIFT
  parameter int STEP_BITS = 19,  // an update saturates to this width
  parameter int BATCH = 0,  // samples between updates; 0 for all
  parameter bit EXTERNAL = 1,  // the weights live in memory, and cross m_axi for every batch
  parameter bit SLOPED = 1,  // these four go to gw_trainer_tanh
  parameter int SEGMENT_BITS = 6,
  parameter int TAIL = 16379,
  parameter TABLE = "tanh.hex"
) (
  input logic clk,
  input logic rst_n,
  output logic irq,

  input logic [7:0] s_axil_awaddr,
  input logic s_axil_awvalid,
  output logic s_axil_awready,
  input logic [31:0] s_axil_wdata,
  input logic [3:0] s_axil_wstrb,
  input logic s_axil_wvalid,
  output logic s_axil_wready,
  output logic [1:0] s_axil_bresp,
  output logic s_axil_bvalid,
  input logic s_axil_bready,
  input logic [7:0] s_axil_araddr,
  input logic s_axil_arvalid,
  output logic s_axil_arready,
  output logic [31:0] s_axil_rdata,
  output logic [1:0] s_axil_rresp,
  output logic s_axil_rvalid,
  input logic s_axil_rready,

  output logic [31:0] m_axi_araddr,
  output logic [7:0] m_axi_arlen,
  output logic [2:0] m_axi_arsize,
  output logic [1:0] m_axi_arburst,
  output logic m_axi_arvalid,
  input logic m_axi_arready,
  input logic [31:0] m_axi_rdata,
  input logic [1:0] m_axi_rresp,
  input logic m_axi_rlast,
  input logic m_axi_rvalid,
  output logic m_axi_rready,
  output logic [31:0] m_axi_awaddr,
  output logic [7:0] m_axi_awlen,
  output logic [2:0] m_axi_awsize,
  output logic [1:0] m_axi_awburst,
  output logic m_axi_awvalid,
  input logic m_axi_awready,
  output logic [31:0] m_axi_wdata,
  output logic [3:0] m_axi_wstrb,
  output logic m_axi_wlast,
  output logic m_axi_wvalid,
  input logic m_axi_wready,
  input logic [1:0] m_axi_bresp,
  input logic m_axi_bvalid,
  output logic m_axi_bready
);
  if (INPUTS < 1 || HIDDEN < 1 || OUTPUTS < 1 || WORD + GUARD > 32) begin : g_bad_size
    $error("gw_trainer: INPUTS, HIDDEN and OUTPUTS must be positive, and WORD + GUARD at most 32");
  end
  localparam int SIGNAL = FRACTION + 2, STATE = WORD + GUARD;
  localparam int WEIGHTS = weight_count(INPUTS, HIDDEN, OUTPUTS), HIDDEN_WEIGHTS = HIDDEN * (INPUTS + 1);
  // Cycles from a sample's leaving its memory until each stage has it.
  localparam int AT_OUTPUT = dot_latency(INPUTS) + tanh_latency(SLOPED), AT_ERROR = AT_OUTPUT + dot_latency(HIDDEN);
  localparam int AT_UPDATE = AT_ERROR + 1, AT_GRADIENT = AT_UPDATE + dot_latency(OUTPUTS) + 2;
  localparam int READ_CYCLES = 2, DRAIN_CYCLES = READ_CYCLES + AT_GRADIENT + 2 + int'(STEP_BITS < STATE);
  // A sample that learns alone finds its inputs and activations still in their registers.
  localparam bit OVERLAP = BATCH != 1;

  logic write, start, stop, at_limit, busy, finish, epoch, clear, issue, learn, update, converged;
  logic load, store, moved, bus_error, host_shifts, shift_velocity, spill_shifts;
  logic x_valid, h_valid, y_valid, e_valid, add_hidden, add_output;
  logic [5:0] write_address, read_address;
  logic [31:0] write_data, read_data, base, largest_limit;
  logic [63:0] squared, squared_limit;
  logic [$clog2(MAX_SAMPLES)-1:0] last_sample, index;
  logic [INPUTS+OUTPUTS-1:0][SIGNAL-1:0] sample;
  logic signed [SIGNAL-1:0] x[INPUTS], x_late[INPUTS], h[HIDDEN], h_late[HIDDEN], y[OUTPUTS], t[OUTPUTS];
  logic signed [SIGNAL:0] e[OUTPUTS];
  logic [SIGNAL:0] largest[OUTPUTS];
  logic signed [WORD-1:0] hidden_weights[HIDDEN_WEIGHTS], output_weights[WEIGHTS-HIDDEN_WEIGHTS];
  logic signed [STATE-1:0] changes[WEIGHTS], host_weight, host_velocity, spilled_weight, head_weight, head_velocity;

  gw_axil_bus #(
    .ADDRESS_BITS(gw_trainer_registers_pkg::REG_ADDRESS_BITS)
  ) u_bus (
    .write_o(write),
    .write_address_o(write_address),
    .write_data_o(write_data),
    .read_address_o(read_address),
    .read_data_i(read_data),
    .*
  );
  gw_trainer_registers #(
    .COLUMNS(INPUTS + OUTPUTS),
    .OUTPUTS(OUTPUTS),
    .FRACTION(FRACTION),
    .STATE_BITS(STATE),
    .MAX_SAMPLES(MAX_SAMPLES)
  ) u_registers (
    .clk,
    .rst_n,
    .write_i(write),
    .write_address_i(write_address),
    .write_data_i(write_data),
    .read_address_i(read_address),
    .read_data_o(read_data),
    .irq_o(irq),
    .start_o(start),
    .stop_o(stop),
    .last_sample_o(last_sample),
    .at_limit_o(at_limit),
    .busy_i(busy),
    .finish_i(finish),
    .epoch_i(epoch),
    .base_o(base),
    .bus_error_i(bus_error),
    .squared_limit_o(squared_limit),
    .largest_limit_o(largest_limit),
    .squared_i(squared),
    .largest_i(largest),
    .converged_i(converged),
    .shift_weight_o(host_shifts),
    .shift_velocity_o(shift_velocity),
    .weight_o(host_weight),
    .velocity_o(host_velocity),
    .head_weight_i(head_weight),
    .head_velocity_i(head_velocity),
    .read_i(issue),
    .index_i(index),
    .sample_o(sample)
  );
  gw_trainer_control #(
    .MAX_SAMPLES(MAX_SAMPLES),
    .BATCH(BATCH),
    .DRAIN_CYCLES(DRAIN_CYCLES),
    .EXTERNAL(EXTERNAL)
  ) u_control (
    .clk,
    .rst_n,
    .start_i(start),
    .stop_i(stop),
    .last_sample_i(last_sample),
    .at_limit_i(at_limit),
    .converged_i(converged),
    .busy_o(busy),
    .finish_o(finish),
    .epoch_o(epoch),
    .clear_o(clear),
    .issue_o(issue),
    .index_o(index),
    .learn_o(learn),
    .update_o(update),
    .load_o(load),
    .store_o(store),
    .moved_i(moved)
  );

  gw_delay #(
    .CYCLES(READ_CYCLES),
    .RESET(1)
  ) u_read (
    .clk,
    .rst_n,
    .data_i(issue),
    .data_o(x_valid)
  );
  for (genvar i = 0; i < INPUTS; i++) begin : g_input
    assign x[i] = sample[i];
    gw_delay #(
      .WIDTH(SIGNAL),
      .CYCLES(OVERLAP ? AT_GRADIENT : 0)
    ) u_late (
      .clk,
      .rst_n,
      .data_i(x[i]),
      .data_o(x_late[i])
    );
  end
  for (genvar j = 0; j < HIDDEN; j++) begin : g_activation
    gw_delay #(
      .WIDTH(SIGNAL),
      .CYCLES(OVERLAP ? AT_UPDATE - AT_OUTPUT : 0)
    ) u_late (
      .clk,
      .rst_n,
      .data_i(h[j]),
      .data_o(h_late[j])
    );
  end
  for (genvar k = 0; k < OUTPUTS; k++) begin : g_target
    gw_delay #(
      .WIDTH(SIGNAL),
      .CYCLES(AT_ERROR)
    ) u_late (
      .clk,
      .rst_n,
      .data_i(sample[INPUTS+k]),
      .data_o(t[k])
    );
  end

  gw_trainer_hidden #(
    .INPUTS(INPUTS),
    .HIDDEN(HIDDEN),
    .WORD(WORD),
    .FRACTION(FRACTION),
    .SLOPED(SLOPED),
    .SEGMENT_BITS(SEGMENT_BITS),
    .TAIL(TAIL),
    .TABLE(TABLE)
  ) u_hidden (
    .clk,
    .rst_n,
    .valid_i(x_valid),
    .x_i(x),
    .weights_i(hidden_weights),
    .valid_o(h_valid),
    .h_o(h)
  );
  gw_trainer_output #(
    .HIDDEN(HIDDEN),
    .OUTPUTS(OUTPUTS),
    .WORD(WORD),
    .FRACTION(FRACTION)
  ) u_output (
    .clk,
    .rst_n,
    .valid_i(h_valid),
    .h_i(h),
    .weights_i(output_weights),
    .valid_o(y_valid),
    .y_o(y)
  );
  gw_trainer_error #(
    .OUTPUTS(OUTPUTS),
    .FRACTION(FRACTION),
    .MAX_SAMPLES(MAX_SAMPLES)
  ) u_error (
    .clk,
    .rst_n,
    .valid_i(y_valid),
    .y_i(y),
    .t_i(t),
    .valid_o(e_valid),
    .e_o(e),
    .clear_i(clear),
    .squared_limit_i(squared_limit),
    .largest_limit_i(largest_limit),
    .squared_o(squared),
    .largest_o(largest),
    .converged_o(converged)
  );
  gw_trainer_update #(
    .INPUTS(INPUTS),
    .HIDDEN(HIDDEN),
    .OUTPUTS(OUTPUTS),
    .WORD(WORD),
    .FRACTION(FRACTION),
    .GUARD(GUARD),
    .RATE_SHIFT(RATE_SHIFT)
  ) u_update (
    .clk,
    .rst_n,
    .valid_i(e_valid && learn),
    .e_i(e),
    .h_i(h_late),
    .x_i(x_late),
    .output_weights_i(output_weights),
    .output_valid_o(add_output),
    .hidden_valid_o(add_hidden),
    .changes_o(changes)
  );
  gw_trainer_cache #(
    .WEIGHTS(WEIGHTS),
    .HIDDEN_WEIGHTS(HIDDEN_WEIGHTS),
    .WORD(WORD),
    .GUARD(GUARD),
    .STEP_BITS(STEP_BITS),
    .MOMENTUM_SHIFT(MOMENTUM_SHIFT)
  ) u_cache (
    .clk,
    .rst_n,
    .add_hidden_i(add_hidden),
    .add_output_i(add_output),
    .changes_i(changes),
    .update_i(update),
    .hidden_weights_o(hidden_weights),
    .output_weights_o(output_weights),
    .shift_weight_i(EXTERNAL ? spill_shifts : host_shifts),
    .weight_i(EXTERNAL ? spilled_weight : host_weight),
    .shift_velocity_i(shift_velocity),
    .velocity_i(host_velocity),
    .head_weight_o(head_weight),
    .head_velocity_o(head_velocity)
  );

  if (EXTERNAL) begin : g_external
    gw_trainer_spill #(
      .WEIGHTS(WEIGHTS),
      .BITS(STATE)
    ) u_spill (
      .load_i(load),
      .store_i(store),
      .base_i(base),
      .moved_o(moved),
      .error_o(bus_error),
      .shift_o(spill_shifts),
      .weight_o(spilled_weight),
      .head_weight_i(head_weight),
      .*
    );
  end else begin : g_internal
    assign moved = '0;
    assign bus_error = '0;
    assign spill_shifts = '0;
    assign spilled_weight = '0;
    assign m_axi_araddr = '0;
    assign m_axi_arlen = '0;
    assign m_axi_arsize = '0;
    assign m_axi_arburst = '0;
    assign m_axi_arvalid = '0;
    assign m_axi_rready = '0;
    assign m_axi_awaddr = '0;
    assign m_axi_awlen = '0;
    assign m_axi_awsize = '0;
    assign m_axi_awburst = '0;
    assign m_axi_awvalid = '0;
    assign m_axi_bready = '0;
    assign m_axi_wdata = '0;
    assign m_axi_wstrb = '0;
    assign m_axi_wlast = '0;
    assign m_axi_wvalid = '0;
  end
endmodule
