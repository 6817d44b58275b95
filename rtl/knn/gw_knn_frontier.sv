// SPDX-License-Identifier: Apache-2.0
// The nodes that a depth-first traversal has yet to expand: a stack for each level, of which the deepest is
// popped first. A popped node is active until retire_i, which must not come before the push of its last child.
// At most eight are active and each has at most eight children, so no stack can pass 64 entries.
// A node leaves three cycles after its push at the earliest. m_data_o comes straight from block RAM.
module gw_knn_frontier #(
  parameter int WIDTH = 8
) (
  input logic clk,
  input logic rst_n,

  input logic push_i,
  input logic [3:0] level_i,
  input logic [WIDTH-1:0] data_i,

  output logic m_valid_o,
  input logic m_ready_i,
  output logic [3:0] m_level_o,
  output logic [WIDTH-1:0] m_data_o,

  input logic retire_i,
  output logic idle_o  // nothing stacked and nothing active; falls on the cycle after a push
);
  localparam int LEVELS = 15, MOST_ACTIVE = 8;

  logic [LEVELS-1:0][6:0] height_q;
  logic [LEVELS-1:0] stacked_q;
  logic [3:0] deepest_q, active_q, level;
  logic [6:0] height;
  logic chosen_q, pop;

  assign pop = chosen_q && !push_i;
  assign level = push_i ? level_i : deepest_q;
  assign height = height_q[level];
  assign idle_o = stacked_q == '0 && active_q == '0;

  gw_ram #(
    .WIDTH(WIDTH),
    .DEPTH(1024),
    .BLOCK(1)
  ) u_stacks (
    .clk,
    .write_i(push_i),
    .write_address_i({level, height[5:0]}),
    .write_data_i(data_i),
    .read_i(pop),
    .read_address_i({level, height[5:0] - 6'd1}),
    .read_data_o(m_data_o)
  );

  always_ff @(posedge clk) begin
    for (int i = LEVELS - 1; i >= 0; i--) if (stacked_q[i]) deepest_q <= 4'(i);
    chosen_q <= stacked_q != '0 && active_q < 4'(MOST_ACTIVE) && !pop && (!m_valid_o || m_ready_i);
    if (push_i || pop)
      for (int i = 0; i < LEVELS; i++)
      if (level == 4'(i)) begin
        height_q[i] <= height + (push_i ? 7'd1 : -7'd1);
        stacked_q[i] <= push_i || height != 7'd1;
      end
    if (pop) m_level_o <= deepest_q;
    m_valid_o <= pop || m_valid_o && !m_ready_i;
    active_q <= active_q + 4'(pop) - 4'(retire_i);
    if (!rst_n) begin
      height_q <= '0;
      stacked_q <= '0;
      active_q <= '0;
      chosen_q <= '0;
      m_valid_o <= '0;
    end
  end

  assert property (@(posedge clk) disable iff (!rst_n) push_i |-> level_i < 4'(LEVELS) && !height[6])
  else $error("gw_knn_frontier: a stack overflowed");
endmodule
