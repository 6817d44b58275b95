// SPDX-License-Identifier: Apache-2.0
// One output of a router: takes the head of the asking channels in turn, into a register.
// grant_o follows ask_i and m_ready_i within the cycle, and the packet is offered in the next.
module gw_noc_output #(
  parameter int WIDTH = 8,
  parameter int CHANNELS = 12
) (
  input logic clk,
  input logic rst_n,
  input logic [CHANNELS-1:0] ask_i,
  input logic [WIDTH-1:0] heads_i[CHANNELS],
  output logic [CHANNELS-1:0] grant_o,
  output logic [WIDTH-1:0] m_packet_o,
  output logic m_valid_o,
  input logic m_ready_i
);
  localparam int BITS = $clog2(CHANNELS);

  // Row b marks the channels whose number has bit b.
  function automatic logic [BITS-1:0][CHANNELS-1:0] number_bits();
    for (int b = 0; b < BITS; b++) for (int c = 0; c < CHANNELS; c++) number_bits[b][c] = c[b];
  endfunction
  localparam logic [BITS-1:0][CHANNELS-1:0] NUMBER_BITS = number_bits();

  logic [CHANNELS-1:0] later_q, turn, winner;
  logic [BITS-1:0] number;
  logic free;

  assign free = !m_valid_o || m_ready_i;
  assign turn = (ask_i & later_q) != 0 ? ask_i & later_q : ask_i;
  assign winner = turn & -turn;
  assign grant_o = free ? winner : '0;
  for (genvar b = 0; b < BITS; b++) begin : g_number
    assign number[b] = |(winner & NUMBER_BITS[b]);
  end

  always_ff @(posedge clk) begin
    if (free) m_valid_o <= ask_i != 0;
    if (free && ask_i != 0) begin
      m_packet_o <= heads_i[number];
      later_q <= turn ^ -turn;
    end
    if (!rst_n) begin
      m_valid_o <= 1'b0;
      later_q <= '0;
    end
  end
endmodule
