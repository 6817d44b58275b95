// SPDX-License-Identifier: Apache-2.0
// A core's neuron parameters and states, and their update: count_i neurons, one a cycle after start_i.
// A neuron whose output is not zero gives fired_o seven cycles after its turn.
// Custom neurons go through the RISC-V unit instead, one at a time.
module gw_snn_neurons
  import gw_snn_pkg::*;
#(
  parameter int NEURONS = 64,
  localparam int INDEX_BITS = $clog2(NEURONS)
) (
  input logic clk,
  input logic rst_n,
  input logic enable_i,
  input write_t write_i,
  input mode_t mode_i,
  input logic [LEAK_BITS-1:0] current_leak_i,
  input recovery_t recovery_i,
  // verilator lint_off UNUSEDSIGNAL
  input stdp_t stdp_i,
  input logic [15:0] count_i,
  // verilator lint_on UNUSEDSIGNAL
  input logic start_i,
  input logic fresh_i,
  // To gw_snn_sums.
  output logic take_o,
  output logic clear_o,
  output logic [INDEX_BITS-1:0] take_index_o,
  input sum_t sum_i,
  // To the RISC-V unit.
  output logic m_ask_valid_o,
  input logic m_ask_ready_i,
  output logic [INDEX_BITS-1:0] m_ask_index_o,
  output sum_t m_ask_current_o,
  input logic answer_i,
  input logic answer_spike_i,
  // Each neuron's result.
  output logic done_o,
  output logic fired_o,
  output logic [INDEX_BITS-1:0] index_o,
  output sum_t value_o,
  output trace_t trace_o,
  output logic busy_o
);
  // Two writes, whose extensions hold the leak's low byte.
  typedef struct packed {
    logic [3:0] leak_middle;
    potential_t reset;
    potential_t threshold;
    logic [3:0] leak_low;
    logic [7:0] leak_high;
    sum_t bias;
  } parameters_t;

  typedef struct packed {
    logic [TRACE_BITS-1:0] trace;
    sum_t u;
    fine_potential_t v;
  } state_t;

  // The memories answer in stage 1, the sum in 2. Stage 5 fires, and 7 is the result.
  logic [6:1] valid_q;
  logic [6:1][INDEX_BITS-1:0] index_q;
  logic counting_q, last, custom, izhikevich, step, held_q, spike_5, spike_6, answer_q;
  parameters_t parameters_1, parameters_2;
  state_t state_1, state_2, state_7;
  potential_t threshold_q[3:5], reset_q[3:5];
  fine_potential_t leaked_2, v_q[3:6], v_5;
  logic signed [SUM_BITS+FRACTION_BITS-1:0] scaled_5;
  logic [TRACE_BITS-1:0] trace_q[3:6];
  sum_t current_q[3:5], u_2, u_3, u_5, u_6, scaled_6;
  logic signed [SUM_BITS+1:0] change_5, charge_5;
  logic [FRACTION_BITS-1:0] fraction_5;
  trace_t trace_6;
  sum_t value_6;

  assign custom = mode_i.model == MODEL_CUSTOM;
  assign izhikevich = mode_i.model == MODEL_IZHIKEVICH;
  assign last = take_index_o == INDEX_BITS'(count_i - 1);
  assign take_o = counting_q && !(custom && (|valid_q || held_q));
  assign clear_o = last || take_index_o[LANE_BITS-1:0] == '1;
  assign busy_o = counting_q || |valid_q || held_q || done_o;
  assign step = enable_i && busy_o && !held_q;
  assign m_ask_index_o = index_q[4];
  assign m_ask_current_o = current_q[4];
  assign charge_5 = izhikevich ? change_5 : 26'($signed(scaled_5[FRACTION_BITS+:SUM_BITS]));
  // In whole numbers, all ones give back the fraction that has leaked, so that the loss is rounded down.
  assign fraction_5 = mode_i.fine ? scaled_5[FRACTION_BITS-1:0] : '1;

  gw_snn_table #(
    .TARGET(TO_NEURONS),
    .WIDTH($bits(parameters_t)),
    .DEPTH(NEURONS),
    .BLOCK(NEURONS > 64),
    .WRITE_BITS(36)
  ) u_parameters (
    .clk,
    .write_i,
    .read_i(take_o),
    .address_i(take_index_o),
    .data_o(parameters_1)
  );

  gw_ram #(
    .WIDTH($bits(state_t)),
    .DEPTH(NEURONS),
    .BLOCK(NEURONS > 64)
  ) u_states (
    .clk,
    .write_i(done_o),
    .write_address_i(index_o),
    .write_data_i(state_7),
    .read_i(take_o),
    .read_address_i(take_index_o),
    .read_data_o(state_1)
  );

  gw_leak #(
    .BITS($bits(fine_potential_t)),
    .LEAK_BITS(LEAK_BITS)
  ) u_leak (
    .value_i(state_2.v),
    .leak_i({parameters_2.leak_high, parameters_2.leak_middle, parameters_2.leak_low}),
    .value_o(leaked_2)
  );
  gw_leak #(
    .BITS(SUM_BITS),
    .LEAK_BITS(LEAK_BITS)
  ) u_current_leak (
    .value_i(state_2.u),
    .leak_i(current_leak_i),
    .value_o(u_2)
  );

  gw_snn_izhikevich u_izhikevich (
    .clk,
    .enable_i(step && izhikevich),
    .a_i(recovery_i.a),
    .b_i(recovery_i.b),
    .shift_i(mode_i.shift[1:0]),
    .v_i(state_2.v[FRACTION_BITS+:POTENTIAL_BITS]),
    .u_i(state_2.u),
    .current_i(current_q[3]),
    .change_o(change_5),
    .u_o(u_5)
  );

  gw_fire #(
    .BITS($bits(fine_potential_t)),
    .CURRENT_BITS($bits(charge_5) + FRACTION_BITS)
  ) u_fire (
    .potential_i(v_q[5]),
    .current_i({charge_5, fraction_5}),
    .threshold_i({threshold_q[5], FRACTION_BITS'(mode_i.strict)}),
    .reset_i({reset_q[5], FRACTION_BITS'(0)}),
    .subtract_i(mode_i.subtract),
    .potential_o(v_5),
    .spike_o(spike_5)
  );

  assign trace_6 = next_trace(trace_q[6], spike_6, stdp_i.depression, stdp_i.decay);

  always_comb begin
    case (mode_i.model)
      MODEL_INTEGRATOR: value_6 = SUM_BITS'($signed(v_q[6][FRACTION_BITS+:POTENTIAL_BITS]));
      MODEL_RELU: value_6 = scaled_6 < 0 ? 0 : scaled_6 > 255 ? 255 : scaled_6;
      MODEL_LINEAR: value_6 = scaled_6;
      default: value_6 = SUM_BITS'(spike_6);
    endcase
  end

  always_ff @(posedge clk) begin
    if (enable_i && start_i) begin
      counting_q <= 1'b1;
      take_index_o <= '0;
    end
    if (step) begin
      if (take_o) begin
        counting_q <= !last;
        take_index_o <= take_index_o + 1;
      end
      valid_q <= {valid_q[5:1], take_o};
      index_q <= {index_q[5:1], take_index_o};

      parameters_2 <= parameters_1;
      if (!fresh_i) state_2 <= state_1;
      else if (!izhikevich) state_2 <= '0;
      else state_2 <= '{trace: '0, u: recovery_i.rest, v: {parameters_1.reset, FRACTION_BITS'(0)}};
      if (!mode_i.fine) state_2.v[FRACTION_BITS-1:0] <= '0;

      threshold_q <= '{parameters_2.threshold, threshold_q[3], threshold_q[4]};
      reset_q <= '{parameters_2.reset, reset_q[3], reset_q[4]};
      trace_q <= '{state_2.trace, trace_q[3], trace_q[4], trace_q[5]};
      v_q <= '{leaked_2, v_q[3], v_q[4], v_5};
      u_3 <= mode_i.filtered ? u_2 : '0;
      current_q[3] <= sum_i + parameters_2.bias;
      current_q[4] <= saturated((26'(current_q[3]) <<< {mode_i.current_shift, 2'b00}) + 26'(u_3));
      current_q[5] <= current_q[4];
      scaled_5 <= $signed({current_q[4], FRACTION_BITS'(0)}) >>> mode_i.shift;
      held_q <= custom && valid_q[3];
      m_ask_valid_o <= custom && valid_q[3];

      spike_6 <= custom ? answer_q : spike_5;
      u_6 <= izhikevich ? u_5 : current_q[5];
      scaled_6 <= scaled_5[FRACTION_BITS+:SUM_BITS];

      done_o <= valid_q[6];
      fired_o <= valid_q[6] && value_6 != 0;
      index_o <= index_q[6];
      value_o <= value_6;
      trace_o <= trace_6;
      state_7 <= '{trace_6.level, izhikevich && spike_6 ? saturated(26'(u_6) + 26'(recovery_i.d)) : u_6, v_q[6]};
    end else if (enable_i && held_q) begin
      if (m_ask_ready_i || answer_i) m_ask_valid_o <= 1'b0;
      if (answer_i) begin
        held_q <= 1'b0;
        answer_q <= answer_spike_i;
      end
    end
    if (!rst_n) begin
      counting_q <= '0;
      valid_q <= '0;
      held_q <= '0;
      m_ask_valid_o <= '0;
      done_o <= '0;
      fired_o <= '0;
    end
  end
endmodule
