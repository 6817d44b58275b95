// SPDX-License-Identifier: Apache-2.0
// A link between two unrelated clocks: a queue of eight packets whose Gray-coded positions cross through
// two registers each. Both resets must overlap for three cycles of the slower clock.
// idle_o compares the two domains, so it holds only once it has been steady for a cycle of each.
module gw_noc_crossing #(
  parameter int WIDTH = 8
) (
  input logic s_clk,
  input logic s_rst_n,
  input logic [WIDTH-1:0] s_packet_i,
  input logic s_valid_i,
  output logic s_ready_o,
  input logic m_clk,
  input logic m_rst_n,
  output logic [WIDTH-1:0] m_packet_o,
  output logic m_valid_o,
  input logic m_ready_i,
  output logic idle_o
);
  localparam int BITS = 3;
  typedef logic [BITS:0] position_t;

  logic [WIDTH-1:0] packets[2**BITS];
  position_t tail_q, tail_d, tail_gray_q, head_q, head_d, head_gray_q;
  (* async_reg = "true" *) position_t [1:0] tail_seen_q, head_seen_q;
  logic push, pop;

  assign s_ready_o = (tail_gray_q ^ head_seen_q[1]) != position_t'(3 << (BITS - 1));
  assign push = s_valid_i && s_ready_o;
  assign pop = head_gray_q != tail_seen_q[1] && (!m_valid_o || m_ready_i);
  assign tail_d = s_rst_n ? tail_q + position_t'(push) : '0;
  assign head_d = m_rst_n ? head_q + position_t'(pop) : '0;
  assign idle_o = tail_gray_q == head_gray_q && !m_valid_o;

  always_ff @(posedge s_clk) begin
    if (push) packets[tail_q[BITS-1:0]] <= s_packet_i;
    tail_q <= tail_d;
    tail_gray_q <= tail_d ^ tail_d >> 1;
    head_seen_q <= s_rst_n ? {head_seen_q[0], head_gray_q} : '0;
  end

  always_ff @(posedge m_clk) begin
    if (pop) m_packet_o <= packets[head_q[BITS-1:0]];
    m_valid_o <= m_rst_n && (pop || m_valid_o && !m_ready_i);
    head_q <= head_d;
    head_gray_q <= head_d ^ head_d >> 1;
    tail_seen_q <= m_rst_n ? {tail_seen_q[0], tail_gray_q} : '0;
  end
endmodule
