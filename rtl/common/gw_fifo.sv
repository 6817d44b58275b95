// SPDX-License-Identifier: Apache-2.0
// A first-in first-out queue. A word leaves two cycles after it enters at the earliest, and an offered word
// stays until it is taken. Every output is a register, so no path crosses the queue.
// It holds DEPTH words plus one in its output register, and DEPTH >= 2 passes a word a cycle.
// LATE_READY is for consumers that decide late in the cycle: m_ready_i then passes through no adder. In return the
// queue holds DEPTH words in all, and a place becomes free two cycles after its word leaves.
// With ASSURED, the producer has made sure of room and ignores s_ready_o.
module gw_fifo #(
  parameter int WIDTH = 8,
  parameter int DEPTH = 32,
  parameter bit BLOCK = 0,
  parameter bit LATE_READY = 0,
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
  localparam int ADDRESS_BITS = $clog2(DEPTH);
  if (DEPTH < 2 || (LATE_READY && (DEPTH < 4 || DEPTH != 1 << ADDRESS_BITS))) begin : g_bad_depth
    $error("gw_fifo: DEPTH must be at least 2; with LATE_READY, a power of two and at least 4");
  end

  logic [ADDRESS_BITS-1:0] head, tail;
  logic stored_q, push, pop;

  assign push = s_valid_i && (ASSURED || s_ready_o);
  assign pop = stored_q && (!m_valid_o || m_ready_i);

  gw_ram #(
    .WIDTH(WIDTH),
    .DEPTH(DEPTH),
    .BLOCK(BLOCK)
  ) u_ram (
    .clk,
    .write_i(push),
    .write_address_i(tail),
    .write_data_i(s_data_i),
    .read_i(pop),
    .read_address_i(head),
    .read_data_o(m_data_o)
  );

  always_ff @(posedge clk) begin
    if (!rst_n) m_valid_o <= 1'b0;
    else if (!m_valid_o || m_ready_i) m_valid_o <= stored_q;
  end

  if (LATE_READY) begin : g_late
    logic [ADDRESS_BITS-1:0] head_q, second_q, tail_q;  // second_q is head_q + 1
    logic [ADDRESS_BITS:0] held_q;
    logic left_q;

    assign head = head_q;
    assign tail = tail_q;
    assign s_ready_o = !held_q[ADDRESS_BITS];

    always_ff @(posedge clk) begin
      if (push) tail_q <= tail_q + 1'b1;
      if (pop) begin
        head_q <= second_q;
        second_q <= second_q + 1'b1;
      end
      // One adder, for -1 or +1.
      if (push != left_q) held_q <= held_q + {{ADDRESS_BITS{left_q}}, 1'b1};
      left_q <= m_valid_o && m_ready_i;
      stored_q <= push || (pop ? second_q != tail_q : stored_q);
      if (!rst_n) begin
        head_q <= '0;
        second_q <= ADDRESS_BITS'(1);
        tail_q <= '0;
        held_q <= '0;
        left_q <= 1'b0;
        stored_q <= 1'b0;
      end
    end
  end else begin : g_prompt
    logic [ADDRESS_BITS-1:0] head_next, tail_next;
    logic unused_tail_last, unused_head_last;

    gw_counter #(
      .COUNT(DEPTH)
    ) u_tail (
      .clk,
      .rst_n,
      .step_i(push),
      .value_o(tail),
      .next_o(tail_next),
      .last_o(unused_tail_last)
    );
    gw_counter #(
      .COUNT(DEPTH)
    ) u_head (
      .clk,
      .rst_n,
      .step_i(pop),
      .value_o(head),
      .next_o(head_next),
      .last_o(unused_head_last)
    );

    always_ff @(posedge clk) begin
      if (!rst_n) begin
        stored_q <= 1'b0;
        s_ready_o <= 1'b1;
      end else if (push != pop) begin
        stored_q <= push || head_next != tail_next;
        s_ready_o <= pop || head_next != tail_next;
      end
    end
  end

  assert property (@(posedge clk) disable iff (!rst_n) !(push && pop && head == tail))
  else $error("gw_fifo: a word was read while it was written");
  if (ASSURED) begin : g_assured
    assert property (@(posedge clk) disable iff (!rst_n) !s_valid_i || s_ready_o)
    else $error("gw_fifo: a word came for which there is no room");
  end
endmodule
