// SPDX-License-Identifier: Apache-2.0
// Lets every branch write to every channel. Line n lies in channel n & channel_mask_i. A branch offers its
// words in the order of its requests; acknowledged_o counts its bursts that the memory confirmed in a cycle.
// With spare_only_i, which must not change while writes are under way, only each slot's `spare` is written.
module gw_knn_write_switch
  import gw_knn_pkg::*;
#(
  parameter int BRANCHES = 2,
  parameter int CHANNELS = 2,
  localparam int BRANCH_BITS = BRANCHES > 1 ? $clog2(BRANCHES) : 1,
  localparam int CHANNEL_BITS = CHANNELS > 1 ? $clog2(CHANNELS) : 1
) (
  input logic clk,
  input logic rst_n,
  input logic [CHANNEL_BITS-1:0] channel_mask_i,
  input logic spare_only_i,
  output logic error_o,

  input logic [BRANCHES-1:0] s_valid_i,
  output logic [BRANCHES-1:0] s_ready_o,
  input burst_t s_burst_i[BRANCHES],

  input logic [BRANCHES-1:0] s_data_valid_i,
  output logic [BRANCHES-1:0] s_data_ready_o,
  input word_t s_data_i[BRANCHES],
  output logic [5:0] acknowledged_o[BRANCHES],

  output logic [31:0] m_axi_awaddr[CHANNELS],
  output logic [7:0] m_axi_awlen[CHANNELS],
  output logic [2:0] m_axi_awsize[CHANNELS],
  output logic [1:0] m_axi_awburst[CHANNELS],
  output logic m_axi_awvalid[CHANNELS],
  input logic m_axi_awready[CHANNELS],
  output word_t m_axi_wdata[CHANNELS],
  output logic [31:0] m_axi_wstrb[CHANNELS],
  output logic m_axi_wlast[CHANNELS],
  output logic m_axi_wvalid[CHANNELS],
  input logic m_axi_wready[CHANNELS],
  input logic [1:0] m_axi_bresp[CHANNELS],
  input logic m_axi_bvalid[CHANNELS],
  output logic m_axi_bready[CHANNELS]
);
  logic [CHANNELS-1:0] granted, room, queue_room, owned, takes, done, refused;
  logic [BRANCHES-1:0] sending, sent;
  logic [BRANCH_BITS-1:0] branch, owner[CHANNELS], done_owner[CHANNELS];
  logic [CHANNEL_BITS-1:0] target[BRANCHES];
  logic no_tag[BRANCHES], unused_tag[BRANCHES];
  burst_t burst;

  gw_knn_arbiter #(
    .BRANCHES(BRANCHES),
    .CHANNELS(CHANNELS)
  ) u_arbiter (
    .clk,
    .rst_n,
    .channel_mask_i,
    .s_valid_i,
    .s_ready_o,
    .s_burst_i,
    .s_tag_i(no_tag),
    .m_valid_o(granted),
    .m_ready_i(room & queue_room),
    .m_burst_o(burst),
    .m_branch_o(branch),
    .head_valid_o(sending),
    .head_done_i(sent),
    .head_channel_o(target),
    .head_tag_o(unused_tag)
  );

  for (genvar c = 0; c < CHANNELS; c++) begin : g_channel
    logic [31:0] strobes;
    logic offered;
    assign offered = owned[c] && sending[owner[c]] && target[owner[c]] == CHANNEL_BITS'(c) && s_data_valid_i[owner[c]];
    assign m_axi_wstrb[c] = spare_only_i ? {4{8'hC0}} : strobes;

    gw_fifo #(
      .WIDTH(BRANCH_BITS),
      .DEPTH(4),
      .LATE_READY(1)
    ) u_owners (
      .clk,
      .rst_n,
      .s_valid_i(granted[c] && room[c]),
      .s_ready_o(queue_room[c]),
      .s_data_i(branch),
      .m_valid_o(owned[c]),
      .m_ready_i(offered && takes[c] && m_axi_wlast[c]),
      .m_data_o(owner[c])
    );
    // OUTSTANDING: see gw_knn_read_switch.
    gw_axi_writer #(
      .DATA_BITS(256),
      .LENGTH_BITS(5),
      .TAG_BITS(BRANCH_BITS),
      .OUTSTANDING(3)
    ) u_writer (
      .clk,
      .rst_n,
      .cmd_valid_i(granted[c] && queue_room[c]),
      .cmd_ready_o(room[c]),
      .cmd_address_i({burst.address, 5'b0}),
      .cmd_words_i(burst.words),
      .cmd_tag_i(branch),
      .valid_i(offered),
      .ready_o(takes[c]),
      .data_i(s_data_i[owner[c]]),
      .done_o(done[c]),
      .done_tag_o(done_owner[c]),
      .error_o(refused[c]),
      .m_axi_awaddr(m_axi_awaddr[c]),
      .m_axi_awlen(m_axi_awlen[c]),
      .m_axi_awsize(m_axi_awsize[c]),
      .m_axi_awburst(m_axi_awburst[c]),
      .m_axi_awvalid(m_axi_awvalid[c]),
      .m_axi_awready(m_axi_awready[c]),
      .m_axi_wdata(m_axi_wdata[c]),
      .m_axi_wstrb(strobes),
      .m_axi_wlast(m_axi_wlast[c]),
      .m_axi_wvalid(m_axi_wvalid[c]),
      .m_axi_wready(m_axi_wready[c]),
      .m_axi_bresp(m_axi_bresp[c]),
      .m_axi_bvalid(m_axi_bvalid[c]),
      .m_axi_bready(m_axi_bready[c])
    );
  end

  for (genvar b = 0; b < BRANCHES; b++) begin : g_branch
    logic [CHANNELS-1:0] confirmed_q;
    assign no_tag[b] = 1'b0;
    assign s_data_ready_o[b] = sending[b] && owned[target[b]] && owner[target[b]] == BRANCH_BITS'(b) && takes[target[b]];
    assign sent[b] = s_data_valid_i[b] && s_data_ready_o[b] && m_axi_wlast[target[b]];
    always_ff @(posedge clk) begin
      confirmed_q <= '0;
      if (done != '0) for (int c = 0; c < CHANNELS; c++) confirmed_q[c] <= done[c] && done_owner[c] == BRANCH_BITS'(b);
      acknowledged_o[b] <= 6'($countones(confirmed_q));
    end
  end

  always_ff @(posedge clk) error_o <= rst_n && refused != '0;
endmodule
