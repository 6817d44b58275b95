// SPDX-License-Identifier: Apache-2.0
// Turns each event into the list of (row, weight word) that it reaches: one a cycle, four cycles later.
//   pages[id / LANES]            the core's own page for these neurons
//   axons[page, id % LANES]      {first row, length, start} of a list
//   synapses[start ...]          {row less the first, weight word}
// Lists hold relative rows, so the pixels of a convolution share them as they share the weights.
// learn_i walks the first count_i axons instead, with each one's spike and trace as the value.
module gw_snn_axons
  import gw_snn_pkg::*;
#(
  parameter int ROWS = 4,
  parameter int AXONS = 64,
  parameter int SYNAPSES = 64,
  parameter int WORDS = 64,
  localparam int ROW_BITS = $clog2(ROWS),
  localparam int WORD_BITS = $clog2(WORDS)
) (
  input logic clk,
  input logic rst_n,
  input logic enable_i,
  input write_t write_i,
  // verilator lint_off UNUSEDSIGNAL
  input stdp_t stdp_i,
  input event_t event_i,
  input logic [15:0] count_i,
  // verilator lint_on UNUSEDSIGNAL
  input logic event_valid_i,
  output logic ready_o,
  input logic learn_i,
  input logic fresh_i,
  output logic valid_o,
  output logic learning_o,
  output logic [ROW_BITS-1:0] row_o,
  output logic [WORD_BITS-1:0] word_o,
  output logic signed [VALUE_BITS-1:0] value_o,
  output logic busy_o
);
  localparam int AXON_BITS = $clog2(AXONS), SYNAPSE_BITS = $clog2(SYNAPSES);

  // Stage 1 has the page, 2 the axon, 3 walks its list and 4 has a synapse.
  logic [3:1] valid_q;
  logic [3:1][VALUE_BITS-1:0] value_q;
  logic [AXON_BITS-LANE_BITS-1:0] page;
  logic [LANE_BITS-1:0] lane_q;
  logic [AXON_BITS-1:0] axon_1, axon_2, swept_q;
  logic [SYNAPSE_BITS+2*ROW_BITS:0] list;
  logic [ROW_BITS+WORD_BITS-1:0] synapse;
  logic [SYNAPSE_BITS-1:0] start, pointer_q;
  logic [ROW_BITS:0] length, left_q;
  logic [ROW_BITS-1:0] first_row, row_3, row_4;
  logic sweeping_q, mark_q, advance, look_up, pass, walking;
  trace_t stored, trace;

  assign advance = enable_i && ready_o;
  assign look_up = advance && (valid_q[1] || sweeping_q);
  assign pass = advance && valid_q[2];
  assign axon_1 = sweeping_q ? swept_q : {page, lane_q};
  assign walking = |valid_q || sweeping_q;
  assign busy_o = walking || valid_o || mark_q || learning_o;
  assign trace = next_trace(fresh_i ? '0 : stored.level, stored.spiked, stdp_i.potentiation, stdp_i.decay);
  assign row_o = row_4 + synapse[WORD_BITS+:ROW_BITS];
  assign word_o = synapse[WORD_BITS-1:0];

  assign {first_row, length, start} = list;

  gw_snn_table #(
    .TARGET(TO_PAGES),
    .WIDTH($bits(page)),
    .DEPTH(2 ** (ID_BITS - LANE_BITS)),
    .BLOCK(1)
  ) u_pages (
    .clk,
    .write_i,
    .read_i(event_valid_i),
    .address_i(event_i.id[ID_BITS-1:LANE_BITS]),
    .data_o(page)
  );
  gw_snn_table #(
    .TARGET(TO_AXONS),
    .WIDTH($bits(list)),
    .DEPTH(AXONS),
    .BLOCK(1)
  ) u_axons (
    .clk,
    .write_i,
    .read_i(look_up),
    .address_i(axon_1),
    .data_o(list)
  );
  gw_snn_table #(
    .TARGET(TO_SYNAPSES),
    .WIDTH($bits(synapse)),
    .DEPTH(SYNAPSES),
    .BLOCK(1)
  ) u_synapses (
    .clk,
    .write_i,
    .read_i(valid_q[3]),
    .address_i(pointer_q),
    .data_o(synapse)
  );

  // An event marks its axon, and the sweep turns the mark into trace. Loading an axon clears both.
  logic load;
  logic [AXON_BITS-1:0] marked_q;
  trace_t kept_q;

  assign load = write_i.valid && write_i.target == TO_AXONS;

  gw_ram #(
    .WIDTH($bits(trace_t)),
    .DEPTH(AXONS),
    .BLOCK(1)
  ) u_traces (
    .clk,
    .write_i(load || mark_q),
    .write_address_i(load ? write_i.address[AXON_BITS-1:0] : marked_q),
    .write_data_i(load ? '0 : kept_q),
    .read_i(look_up),
    .read_address_i(axon_1),
    .read_data_o(stored)
  );

  always_ff @(posedge clk) begin
    if (advance) begin
      valid_q <= {valid_q[2] && length != 0, valid_q[1] || sweeping_q, event_valid_i};
      value_q <= {value_q[2:1], event_i.value[VALUE_BITS-1:0]};
      lane_q <= event_i.id[LANE_BITS-1:0];
      axon_2 <= axon_1;
      pointer_q <= start;
      left_q <= length;
      row_3 <= first_row;
      ready_o <= !valid_q[2] || length <= 1;
      sweeping_q <= learn_i || (sweeping_q && swept_q != AXON_BITS'(count_i - 1));
      swept_q <= sweeping_q ? swept_q + 1 : '0;
      if (learning_o) value_q[3] <= VALUE_BITS'(trace);
    end else if (enable_i) begin
      pointer_q <= pointer_q + 1;
      left_q <= left_q - 1;
      ready_o <= left_q == 2;
    end
    if (enable_i) begin
      valid_o <= valid_q[3];
      value_o <= value_q[3];
      row_4 <= row_3;
      learning_o <= learn_i || (learning_o && walking);
      mark_q <= pass;
      marked_q <= axon_2;
      kept_q <= learning_o ? '{spiked: 1'b0, level: trace.level} : '{spiked: 1'b1, level: stored.level};
    end
    if (!rst_n) begin
      valid_q <= '0;
      valid_o <= '0;
      sweeping_q <= '0;
      learning_o <= '0;
      mark_q <= '0;
      ready_o <= 1'b1;
    end
  end
endmodule
