// SPDX-License-Identifier: Apache-2.0
// Deals the branches' bursts to the channels that own their lines, one a cycle, with the branches taking turns.
// A grant enters the branch's queue here and the channel's queue in the same cycle. All queues thus share one
// order, and the oldest burst is at the head of both of its own: moving data only between matching heads
// cannot deadlock. A request must stay until it is taken.
module gw_knn_arbiter
  import gw_knn_pkg::*;
#(
  parameter int BRANCHES = 2,
  parameter int CHANNELS = 2,
  parameter int TAG_BITS = 1,
  localparam int BRANCH_BITS = BRANCHES > 1 ? $clog2(BRANCHES) : 1,
  localparam int CHANNEL_BITS = CHANNELS > 1 ? $clog2(CHANNELS) : 1
) (
  input logic clk,
  input logic rst_n,
  input logic [CHANNEL_BITS-1:0] channel_mask_i,

  input logic [BRANCHES-1:0] s_valid_i,
  output logic [BRANCHES-1:0] s_ready_o,
  input burst_t s_burst_i[BRANCHES],
  input logic [TAG_BITS-1:0] s_tag_i[BRANCHES],

  output logic [CHANNELS-1:0] m_valid_o,
  input logic [CHANNELS-1:0] m_ready_i,
  output burst_t m_burst_o,
  output logic [BRANCH_BITS-1:0] m_branch_o,

  output logic [BRANCHES-1:0] head_valid_o,
  input logic [BRANCHES-1:0] head_done_i,
  output logic [CHANNEL_BITS-1:0] head_channel_o[BRANCHES],
  output logic [TAG_BITS-1:0] head_tag_o[BRANCHES]
);
  // A branch needs a cycle to withdraw a granted request, so even a single one waits out a turn.
  localparam int TURNS = BRANCHES > 1 ? BRANCHES : 2;

  logic [BRANCH_BITS-1:0] turn_q;
  logic [CHANNEL_BITS-1:0] channel, channel_q;
  logic [TAG_BITS-1:0] tag_q;
  logic [BRANCHES-1:0] room, asking_q;
  logic asks;

  assign asks = 32'(turn_q) < BRANCHES && s_valid_i[turn_q] && room[turn_q];
  assign channel = s_burst_i[turn_q].address[4+:CHANNEL_BITS] & channel_mask_i;
  assign s_ready_o = (m_valid_o & m_ready_i) != '0 ? asking_q : '0;

  always_ff @(posedge clk) begin
    turn_q <= turn_q == BRANCH_BITS'(TURNS - 1) ? '0 : turn_q + 1'b1;
    m_burst_o <= s_burst_i[turn_q];
    tag_q <= s_tag_i[turn_q];
    m_branch_o <= turn_q;
    channel_q <= channel;
    asking_q <= BRANCHES'(1) << turn_q;
    m_valid_o <= asks ? CHANNELS'(1) << channel : '0;
    if (!rst_n) begin
      turn_q <= '0;
      m_valid_o <= '0;
    end
  end

  for (genvar b = 0; b < BRANCHES; b++) begin : g_branch
    gw_fifo #(
      .WIDTH(CHANNEL_BITS + TAG_BITS),
      .DEPTH(8),
      .LATE_READY(1)
    ) u_order (
      .clk,
      .rst_n,
      .s_valid_i(s_ready_o[b]),
      .s_ready_o(room[b]),
      .s_data_i({channel_q, tag_q}),
      .m_valid_o(head_valid_o[b]),
      .m_ready_i(head_done_i[b]),
      .m_data_o({head_channel_o[b], head_tag_o[b]})
    );
  end
endmodule
