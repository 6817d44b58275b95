// SPDX-License-Identifier: Apache-2.0
// A first-in first-out queue of DEPTH words plus an output register.
// A word leaves two cycles after it enters at the earliest, and DEPTH >= 2 passes a word per cycle.
// Every output is a register, so no path crosses the queue.
module gw_fifo #(
  parameter int WIDTH = 8,
  parameter int DEPTH = 32,
  parameter bit BLOCK = 0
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
  if (DEPTH < 2) begin : g_bad_depth
    $error("gw_fifo: DEPTH must be at least 2");
  end

  localparam int ADDRESS_BITS = $clog2(DEPTH);

  logic [ADDRESS_BITS-1:0] head, head_next, tail, tail_next;
  logic stored_q, push, pop;

  assign push = s_valid_i && s_ready_o;
  assign pop = stored_q && (!m_valid_o || m_ready_i);

  // verilator lint_off PINCONNECTEMPTY
  gw_counter #(
    .COUNT(DEPTH)
  ) u_tail (
    .clk,
    .rst_n,
    .step_i(push),
    .value_o(tail),
    .next_o(tail_next),
    .last_o()
  );
  gw_counter #(
    .COUNT(DEPTH)
  ) u_head (
    .clk,
    .rst_n,
    .step_i(pop),
    .value_o(head),
    .next_o(head_next),
    .last_o()
  );
  // verilator lint_on PINCONNECTEMPTY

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
    if (!rst_n) begin
      stored_q <= 1'b0;
      s_ready_o <= 1'b1;
      m_valid_o <= 1'b0;
    end else begin
      if (push != pop) begin
        stored_q <= push || head_next != tail_next;
        s_ready_o <= pop || head_next != tail_next;
      end
      if (!m_valid_o || m_ready_i) m_valid_o <= stored_q;
    end
  end
endmodule
