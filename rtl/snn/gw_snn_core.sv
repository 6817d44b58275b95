// SPDX-License-Identifier: Apache-2.0
// One core: the packet codec, the sequencer, the event-driven engine and, with RISCV, a RISC-V neuron unit.
// Between ticks it adds up events, one weight word a cycle. At a tick its program updates the neurons
// and perhaps learns, and only then takes packets again.
// enable_i is the clock enable of all but the RISC-V unit. It must be high while busy_o or tick_i is.
(* keep_hierarchy *)
module gw_snn_core
  import gw_snn_pkg::*;
#(
  parameter int CORES = 4,
  parameter int NEURONS = 64,
  parameter int AXONS = 64,
  parameter int SYNAPSES = 64,
  parameter int WORDS = 64,
  parameter bit RISCV = 0,
  localparam int PACKET_BITS = gw_noc_pkg::packet_bits(CORES, PAYLOAD_BITS)
) (
  input logic clk,
  input logic rst_n,
  input logic enable_i  /*verilator public_flat_rd*/,
  input logic tick_i  /*verilator public_flat_rd*/,
  // verilator lint_off UNUSEDSIGNAL
  input logic [PACKET_BITS-1:0] s_packet_i  /*verilator public_flat_rd*/,
  // verilator lint_on UNUSEDSIGNAL
  input logic s_valid_i  /*verilator public_flat_rd*/,
  output logic s_ready_o,
  output logic [PACKET_BITS-1:0] m_packet_o,
  output logic m_valid_o,
  input logic m_ready_i  /*verilator public_flat_rd*/,
  output logic running_o,
  output logic busy_o,
  output logic fault_o
);
  // With the marks on the inputs, Verilator compiles one copy for all cores.
  /*verilator no_inline_module*/
  localparam int ROWS = NEURONS / LANES, ROW_BITS = $clog2(ROWS), INDEX_BITS = $clog2(NEURONS);

  if (NEURONS < 2 * LANES || AXONS < 2 * LANES || NEURONS > 2 ** 15 || AXONS > 2 ** 15) begin : g_bad_size
    $error("gw_snn_core: NEURONS and AXONS must be from 32 to 32768");
  end
  if (NEURONS != 2 ** INDEX_BITS) begin : g_bad_neurons
    $error("gw_snn_core: NEURONS must be a power of two");
  end

  event_t received;
  write_t write;
  mode_t mode;
  stdp_t stdp;
  recovery_t recovery;
  trace_t trace;
  sum_t products[LANES], sum, value;
  logic [ID_BITS-1:0] first_id;
  logic [LEAK_BITS-1:0] current_leak;
  logic [15:0] count;
  logic [31:0] reply_word;
  logic [ROW_BITS-1:0] synapse_row, add_row;
  logic [$clog2(WORDS)-1:0] word;
  logic signed [VALUE_BITS-1:0] synapse_value;
  logic [INDEX_BITS-1:0] take_index, index;
  logic received_valid, listening, axons_ready, update, learn, fresh, mute, synapse_valid, learning;
  logic add, take, clear, done, fired, reply, ask_ready, answer, answer_spike;
  logic axons_busy, weights_busy, sums_busy, neurons_busy, encoder_busy, engine_busy;
  // verilator lint_off UNUSEDSIGNAL
  logic ask;
  logic [INDEX_BITS-1:0] ask_index;
  sum_t ask_current;
  // verilator lint_on UNUSEDSIGNAL

  assign s_ready_o = enable_i && listening && axons_ready;
  assign engine_busy = axons_busy || weights_busy || sums_busy || neurons_busy;
  assign busy_o = engine_busy || encoder_busy || write.valid || !listening;

  gw_snn_decoder u_decoder (
    .clk,
    .rst_n,
    .enable_i,
    .spike_i(s_packet_i[PAYLOAD_BITS+:gw_noc_pkg::KIND_BITS] == gw_noc_pkg::KIND_SPIKE),
    .payload_i(s_packet_i[PAYLOAD_BITS-1:0]),
    .take_i(s_valid_i && s_ready_o),
    .event_o(received),
    .event_valid_o(received_valid),
    .write_o(write),
    .first_id_o(first_id),
    .current_leak_o(current_leak),
    .stdp_o(stdp),
    .recovery_o(recovery)
  );

  gw_snn_sequencer u_sequencer (
    .clk,
    .rst_n,
    .enable_i,
    .write_i(write),
    .tick_i,
    .engine_busy_i(engine_busy),
    .mode_o(mode),
    .update_o(update),
    .learn_o(learn),
    .count_o(count),
    .fresh_o(fresh),
    .mute_o(mute),
    .running_o,
    .listening_o(listening)
  );

  gw_snn_axons #(
    .ROWS(ROWS),
    .AXONS(AXONS),
    .SYNAPSES(SYNAPSES),
    .WORDS(WORDS)
  ) u_axons (
    .clk,
    .rst_n,
    .enable_i,
    .write_i(write),
    .stdp_i(stdp),
    .event_i(received),
    .event_valid_i(received_valid),
    .ready_o(axons_ready),
    .learn_i(learn),
    .count_i(count),
    .fresh_i(fresh),
    .valid_o(synapse_valid),
    .learning_o(learning),
    .row_o(synapse_row),
    .word_o(word),
    .value_o(synapse_value),
    .busy_o(axons_busy)
  );

  gw_snn_weights #(
    .ROWS(ROWS),
    .WORDS(WORDS)
  ) u_weights (
    .clk,
    .rst_n,
    .enable_i,
    .write_i(write),
    .lowest_i(stdp.lowest),
    .valid_i(synapse_valid),
    .learning_i(learning),
    .row_i(synapse_row),
    .word_i(word),
    .value_i(synapse_value),
    .post_valid_i(done),
    .post_index_i(index),
    .post_i(trace),
    .add_o(add),
    .row_o(add_row),
    .products_o(products),
    .reply_o(reply),
    .reply_word_o(reply_word),
    .busy_o(weights_busy)
  );

  gw_snn_sums #(
    .ROWS(ROWS)
  ) u_sums (
    .clk,
    .rst_n,
    .enable_i,
    .write_i(write),
    .add_i(add),
    .row_i(add_row),
    .products_i(products),
    .take_i(take),
    .clear_i(clear),
    .index_i(take_index),
    .sum_o(sum),
    .busy_o(sums_busy)
  );

  gw_snn_neurons #(
    .NEURONS(NEURONS)
  ) u_neurons (
    .clk,
    .rst_n,
    .enable_i,
    .write_i(write),
    .mode_i(mode),
    .current_leak_i(current_leak),
    .recovery_i(recovery),
    .stdp_i(stdp),
    .start_i(update),
    .count_i(count),
    .fresh_i(fresh),
    .take_o(take),
    .clear_o(clear),
    .take_index_o(take_index),
    .sum_i(sum),
    .m_ask_valid_o(ask),
    .m_ask_ready_i(ask_ready),
    .m_ask_index_o(ask_index),
    .m_ask_current_o(ask_current),
    .answer_i(answer),
    .answer_spike_i(answer_spike),
    .done_o(done),
    .fired_o(fired),
    .index_o(index),
    .value_o(value),
    .trace_o(trace),
    .busy_o(neurons_busy)
  );

  gw_snn_encoder #(
    .CORES(CORES),
    .NEURONS(NEURONS)
  ) u_encoder (
    .clk,
    .rst_n,
    .enable_i,
    .write_i(write),
    .first_id_i(first_id),
    .fired_i(fired && !mute),
    .index_i(index),
    .value_i(value),
    .reply_i(reply),
    .reply_word_i(reply_word),
    .m_packet_o,
    .m_valid_o,
    .m_ready_i,
    .busy_o(encoder_busy)
  );

  if (RISCV) begin : g_riscv
    gw_snn_custom u_custom (
      .clk,
      .rst_n,
      .write_i(write),
      .s_valid_i(ask),
      .s_ready_o(ask_ready),
      .s_index_i(16'(ask_index)),
      .s_current_i(ask_current),
      .s_fresh_i(fresh),
      .answer_o(answer),
      .spike_o(answer_spike),
      .fault_o
    );
  end else begin : g_no_riscv
    assign ask_ready = 1'b1;
    assign answer = 1'b1;
    assign answer_spike = 1'b0;
    assign fault_o = 1'b0;
  end

  always_ff @(posedge clk) begin
    if (rst_n)
      assert (enable_i || !busy_o)
      else $error("gw_snn_core: gated while busy");
  end
endmodule
