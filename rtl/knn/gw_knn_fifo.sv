// SPDX-License-Identifier: Apache-2.0
// A first-in first-out queue of DEPTH words in all, for consumers that decide late in the cycle. Unlike in
// gw_fifo, m_ready_i passes through no adder; in return a place becomes free two cycles after its word leaves.
// A word leaves two cycles after it enters at the earliest. m_data_o comes straight from the RAM.
// With ASSURED, the producer has made sure of room and ignores s_ready_o.
module gw_knn_fifo #(
  parameter int WIDTH = 8,
  parameter int DEPTH = 8,
  parameter bit ASSURED = 0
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
  localparam int Bits = $clog2(DEPTH);
  if (DEPTH < 4 || DEPTH != 1 << Bits) begin : g_bad_depth
    $error("gw_knn_fifo: DEPTH must be a power of two, and at least 4");
  end

  logic [Bits-1:0] head_q, second_q, tail_q;
  logic [Bits:0] held_q;
  logic stored_q, left_q, push, pop;

  assign s_ready_o = !held_q[Bits];
  assign push = s_valid_i && (ASSURED || s_ready_o);
  assign pop = stored_q && (!m_valid_o || m_ready_i);

  gw_ram #(
    .WIDTH(WIDTH),
    .DEPTH(DEPTH),
    .BLOCK(DEPTH > 64)
  ) u_ram (
    .clk,
    .write_i(push),
    .write_address_i(tail_q),
    .write_data_i(s_data_i),
    .read_i(pop),
    .read_address_i(head_q),
    .read_data_o(m_data_o)
  );

  always_ff @(posedge clk) begin
    if (push) tail_q <= tail_q + 1'b1;
    if (pop) {head_q, second_q} <= {second_q, second_q + 1'b1};
    if (push != left_q) held_q <= held_q + {{Bits{left_q}}, 1'b1};
    left_q <= m_valid_o && m_ready_i;
    stored_q <= push || (pop ? second_q != tail_q : stored_q);
    m_valid_o <= stored_q || m_valid_o && !m_ready_i;
    if (!rst_n) begin
      {head_q, tail_q, held_q, stored_q, left_q, m_valid_o} <= '0;
      second_q <= Bits'(1);
    end
  end

  assert property (@(posedge clk) disable iff (!rst_n) push |-> s_ready_o)
  else $error("gw_knn_fifo: a word came for which there is no room");
endmodule
