// SPDX-License-Identifier: Apache-2.0
// Of every WORDS words, passes on those in COUNT ascending spans and drops the rest. It adds no cycle.
// SPANS holds each span's first and last word. A word is dropped only while the sink is ready.
module gw_slice
  import gw_dataflow_pkg::*;
#(
  parameter int WIDTH = 8,
  parameter int WORDS = 4,
  parameter int COUNT = 1,
  localparam int PLACE_BITS = bits_for(64'(WORDS) - 1),
  parameter logic [COUNT*2*PLACE_BITS-1:0] SPANS = 4'b1001
) (
  input logic clk,
  input logic rst_n,
  input logic [WIDTH-1:0] s_data_i,
  input logic s_valid_i,
  output logic s_ready_o,
  output logic [WIDTH-1:0] m_data_o,
  output logic m_valid_o,
  input logic m_ready_i
);
  logic [PLACE_BITS-1:0] place, first, last;
  logic [bits_for(64'(COUNT) - 1)-1:0] next_span;
  logic taken;

  assign s_ready_o = m_ready_i;
  assign taken = s_valid_i && s_ready_o;
  assign m_data_o = s_data_i;
  assign m_valid_o = s_valid_i && place >= first && place <= last;

  // verilator lint_off PINCONNECTEMPTY
  gw_counter #(
    .COUNT(WORDS)
  ) u_place (
    .clk,
    .rst_n,
    .step_i(taken),
    .value_o(place),
    .next_o(),
    .last_o()
  );
  gw_counter #(
    .COUNT(COUNT)
  ) u_span (
    .clk,
    .rst_n,
    .step_i(taken && place == last),
    .value_o(),
    .next_o(next_span),
    .last_o()
  );
  // verilator lint_on PINCONNECTEMPTY

  gw_table #(
    .WIDTH(2 * PLACE_BITS),
    .DEPTH(COUNT),
    .CONTENTS(SPANS)
  ) u_spans (
    .clk,
    .load_i('0),
    .address_i(next_span),
    .data_o({last, first})
  );
endmodule
