// SPDX-License-Identifier: Apache-2.0
// Passes on BLOCKS[i] beats of each input i in turn. It adds no cycle.
module gw_alternate #(
  parameter int INPUTS = 2,
  parameter int WIDTH = 4,
  parameter int TOTAL = 3,
  parameter logic [INPUTS-1:0][31:0] BLOCKS = {32'd2, 32'd1}
) (
  input logic clk,
  input logic rst_n,
  input logic [INPUTS-1:0][WIDTH-1:0] s_data_i,
  input logic [INPUTS-1:0] s_valid_i,
  output logic [INPUTS-1:0] s_ready_o,
  output logic [WIDTH-1:0] m_data_o,
  output logic m_valid_o,
  input logic m_ready_i
);
  localparam int LEFT_BITS = $clog2(TOTAL + 1);

  logic [INPUTS-1:0] turn_q;
  logic [LEFT_BITS-1:0] left_q, next_block;

  assign m_valid_o = |(s_valid_i & turn_q);
  assign s_ready_o = turn_q & {INPUTS{m_ready_i}};

  always_comb begin
    m_data_o = '0;
    next_block = '0;
    for (int i = 0; i < INPUTS; i++) begin
      m_data_o |= s_data_i[i] & {WIDTH{turn_q[i]}};
      next_block |= LEFT_BITS'(BLOCKS[(i+1)%INPUTS]) & {LEFT_BITS{turn_q[i]}};
    end
  end

  always_ff @(posedge clk) begin
    if (!rst_n) begin
      turn_q <= INPUTS'(1);
      left_q <= LEFT_BITS'(BLOCKS[0]);
    end else if (m_valid_o && m_ready_i) begin
      if (left_q == 1) turn_q <= INPUTS'({turn_q, turn_q[INPUTS-1]});
      left_q <= left_q == 1 ? next_block : left_q - 1'b1;
    end
  end
endmodule
