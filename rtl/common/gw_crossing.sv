// SPDX-License-Identifier: Apache-2.0
// A queue of DEPTH words plus an output register, between two unrelated clocks. Only its Gray-coded positions
// cross, through two registers each. A word leaves three or four cycles of m_clk after it enters, and its place
// is free two or three cycles of s_clk later: DEPTH = 8 passes a word a cycle, DEPTH = 1 one word at a time.
// Both resets must overlap for three cycles of the slower clock.
// idle_o compares the two domains, so it holds only once it has been steady for a cycle of each.
module gw_crossing #(
  parameter int WIDTH = 8,
  parameter int DEPTH = 8
) (
  input logic s_clk,
  input logic s_rst_n,
  input logic [WIDTH-1:0] s_data_i,
  input logic s_valid_i,
  output logic s_ready_o,
  input logic m_clk,
  input logic m_rst_n,
  output logic [WIDTH-1:0] m_data_o,
  output logic m_valid_o,
  input logic m_ready_i,
  output logic idle_o
);
  localparam int BITS = $clog2(DEPTH);
  if (DEPTH != 1 << BITS) begin : g_bad_depth
    $error("gw_crossing: DEPTH must be a power of two");
  end

  // A position is an address and, above it, a bit that tells a full queue from an empty one.
  typedef logic [BITS:0] position_t;
  function automatic position_t gray(input position_t position);
    return position ^ (position >> 1);
  endfunction

  position_t tail_q, tail_d, tail_gray_q, head_q, head_d, head_gray_q;
  (* async_reg = "true" *) position_t [1:0] tail_seen_q, head_seen_q;
  logic [WIDTH-1:0] oldest;
  logic push, pop;

  assign s_ready_o = (tail_gray_q ^ head_seen_q[1]) != gray(position_t'(DEPTH));
  assign push = s_valid_i && s_ready_o;
  // A single word gains nothing from following the last one at once, so m_ready_i stays off its path.
  assign pop = head_gray_q != tail_seen_q[1] && (!m_valid_o || (DEPTH > 1 && m_ready_i));
  assign tail_d = s_rst_n ? tail_q + position_t'(push) : '0;
  assign head_d = m_rst_n ? head_q + position_t'(pop) : '0;
  assign idle_o = tail_gray_q == head_gray_q && !m_valid_o;

  if (DEPTH == 1) begin : g_register
    always_ff @(posedge s_clk) if (push) oldest <= s_data_i;
  end else begin : g_memory
    logic [WIDTH-1:0] words[DEPTH];
    always_ff @(posedge s_clk) if (push) words[tail_q[BITS-1:0]] <= s_data_i;
    assign oldest = words[head_q[BITS-1:0]];
  end

  always_ff @(posedge s_clk) begin
    tail_q <= tail_d;
    tail_gray_q <= gray(tail_d);
    head_seen_q <= s_rst_n ? {head_seen_q[0], head_gray_q} : '0;
  end

  always_ff @(posedge m_clk) begin
    if (pop) m_data_o <= oldest;
    m_valid_o <= m_rst_n && (pop || (m_valid_o && !m_ready_i));
    head_q <= head_d;
    head_gray_q <= gray(head_d);
    tail_seen_q <= m_rst_n ? {tail_seen_q[0], tail_gray_q} : '0;
  end

  assert property (@(posedge s_clk) disable iff (!s_rst_n) $onehot0(tail_gray_q ^ gray(tail_d)))
  else $error("gw_crossing: more than one bit of the tail changed at once");
  assert property (@(posedge m_clk) disable iff (!m_rst_n) $onehot0(head_gray_q ^ gray(head_d)))
  else $error("gw_crossing: more than one bit of the head changed at once");
endmodule
