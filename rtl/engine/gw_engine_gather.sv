// SPDX-License-Identifier: Apache-2.0
// Expands a scatter-gather descriptor into its runs, one a cycle from the cycle after start_i.
// gather_i must hold until the run with m_last_o is taken.
module gw_engine_gather
  import gw_engine_pkg::*;
(
  input logic clk,
  input logic rst_n,
  input logic start_i,
  input gather_t gather_i,
  output logic m_valid_o,
  input logic m_ready_i,
  output logic [31:0] m_address_o,
  output logic [15:0] m_beats_o,
  output logic m_last_o
);
  logic [28:0] address_q, block_address_q, next_block;
  logic [11:0] run_q;
  logic [8:0] block_q;
  logic block_ends;

  assign block_ends = run_q == gather_i.last_run;
  assign m_last_o = block_ends && block_q == gather_i.last_block;
  assign next_block = block_address_q + 29'(gather_i.block_step);
  assign m_address_o = {address_q, 3'b000};
  assign m_beats_o = 16'(gather_i.last_beat) + 1'b1;

  always_ff @(posedge clk) begin
    if (start_i) begin
      m_valid_o <= 1'b1;
      address_q <= gather_i.address;
      block_address_q <= gather_i.address;
      run_q <= '0;
      block_q <= '0;
    end else if (m_valid_o && m_ready_i) begin
      m_valid_o <= !m_last_o;
      run_q <= block_ends ? '0 : run_q + 1'b1;
      address_q <= block_ends ? next_block : address_q + 29'(gather_i.run_step);
      if (block_ends) begin
        block_q <= block_q + 1'b1;
        block_address_q <= next_block;
      end
    end
    if (!rst_n) m_valid_o <= 1'b0;
  end
endmodule
