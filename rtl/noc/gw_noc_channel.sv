// SPDX-License-Identifier: Apache-2.0
// The storage of one virtual channel: a queue of DEPTH packets, each with the outputs that it must leave by.
// A packet is at the head in the cycle after it is written. Never write when full or pop when empty.
module gw_noc_channel #(
  parameter int WIDTH = 8,
  parameter int PORTS = 6,
  parameter int DEPTH = 4
) (
  input logic clk,
  input logic rst_n,
  input logic write_i,
  input logic [WIDTH-1:0] packet_i,
  input logic [PORTS-1:0] route_i,
  input logic pop_i,
  output logic [WIDTH-1:0] head_o,
  output logic [PORTS-1:0] second_route_o,  // of the packet behind the head
  output logic single_o,  // holds exactly one packet
  output logic full_o
);
  if (DEPTH < 2 || (DEPTH & (DEPTH - 1)) != 0) begin : g_bad_depth
    $error("gw_noc_channel: DEPTH must be a power of two, at least 2");
  end

  localparam int BITS = $clog2(DEPTH);

  logic [WIDTH-1:0] packets[DEPTH];
  logic [PORTS-1:0] routes[DEPTH];
  logic [BITS-1:0] head_q, tail_q, second;
  logic [BITS:0] count_q;

  assign second = head_q + 1'b1;
  assign head_o = packets[head_q];
  assign second_route_o = routes[second];
  assign single_o = count_q == 1;
  assign full_o = count_q[BITS];

  always_ff @(posedge clk) begin
    if (write_i) begin
      packets[tail_q] <= packet_i;
      routes[tail_q] <= route_i;
    end
  end

  always_ff @(posedge clk) begin
    if (!rst_n) begin
      head_q <= '0;
      tail_q <= '0;
      count_q <= '0;
    end else begin
      head_q <= head_q + BITS'(pop_i);
      tail_q <= tail_q + BITS'(write_i);
      count_q <= count_q + (BITS + 1)'(write_i) - (BITS + 1)'(pop_i);
    end
  end
endmodule
