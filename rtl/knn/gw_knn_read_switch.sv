// SPDX-License-Identifier: Apache-2.0
// Lets every branch read from every channel. Line n lies in channel n & channel_mask_i. A branch gets its words
// in the order of its requests, each with the request's tag, and must have room for all that it asks for.
module gw_knn_read_switch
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
  output logic error_o,

  input logic [BRANCHES-1:0] s_valid_i,
  output logic [BRANCHES-1:0] s_ready_o,
  input burst_t s_burst_i[BRANCHES],
  input logic [1:0] s_tag_i[BRANCHES],

  output logic [BRANCHES-1:0] valid_o,
  output word_t data_o[BRANCHES],
  output logic [1:0] tag_o[BRANCHES],

  output logic [31:0] m_axi_araddr[CHANNELS],
  output logic [7:0] m_axi_arlen[CHANNELS],
  output logic [2:0] m_axi_arsize[CHANNELS],
  output logic [1:0] m_axi_arburst[CHANNELS],
  output logic m_axi_arvalid[CHANNELS],
  input logic m_axi_arready[CHANNELS],
  input word_t m_axi_rdata[CHANNELS],
  input logic [1:0] m_axi_rresp[CHANNELS],
  input logic m_axi_rlast[CHANNELS],
  input logic m_axi_rvalid[CHANNELS],
  output logic m_axi_rready[CHANNELS]
);
  logic [CHANNELS-1:0] granted, room, offered, last, refused;
  logic [BRANCHES-1:0] expecting, moves, done;
  logic [BRANCH_BITS-1:0] branch, owner[CHANNELS];
  logic [CHANNEL_BITS-1:0] source[BRANCHES];
  logic [1:0] tag[BRANCHES];
  word_t data[CHANNELS];
  burst_t burst;

  gw_knn_arbiter #(
    .BRANCHES(BRANCHES),
    .CHANNELS(CHANNELS),
    .TAG_BITS(2)
  ) u_arbiter (
    .clk,
    .rst_n,
    .channel_mask_i,
    .s_valid_i,
    .s_ready_o,
    .s_burst_i,
    .s_tag_i,
    .m_valid_o(granted),
    .m_ready_i(room),
    .m_burst_o(burst),
    .m_branch_o(branch),
    .head_valid_o(expecting),
    .head_done_i(done),
    .head_channel_o(source),
    .head_tag_o(tag)
  );

  // Four reads and four writes at most, so that neither can hold all eight places of a port against the other.
  for (genvar c = 0; c < CHANNELS; c++) begin : g_channel
    gw_axi_reader #(
      .DATA_BITS(256),
      .LENGTH_BITS(5),
      .TAG_BITS(BRANCH_BITS),
      .OUTSTANDING(3)
    ) u_reader (
      .clk,
      .rst_n,
      .cmd_valid_i(granted[c]),
      .cmd_ready_o(room[c]),
      .cmd_address_i({burst.address, 5'b0}),
      .cmd_words_i(burst.words),
      .cmd_tag_i(branch),
      .valid_o(offered[c]),
      .ready_i(expecting[owner[c]] && source[owner[c]] == CHANNEL_BITS'(c)),
      .data_o(data[c]),
      .tag_o(owner[c]),
      .last_o(last[c]),
      .error_o(refused[c]),
      .m_axi_araddr(m_axi_araddr[c]),
      .m_axi_arlen(m_axi_arlen[c]),
      .m_axi_arsize(m_axi_arsize[c]),
      .m_axi_arburst(m_axi_arburst[c]),
      .m_axi_arvalid(m_axi_arvalid[c]),
      .m_axi_arready(m_axi_arready[c]),
      .m_axi_rdata(m_axi_rdata[c]),
      .m_axi_rresp(m_axi_rresp[c]),
      .m_axi_rlast(m_axi_rlast[c]),
      .m_axi_rvalid(m_axi_rvalid[c]),
      .m_axi_rready(m_axi_rready[c])
    );
  end

  for (genvar b = 0; b < BRANCHES; b++) begin : g_branch
    assign moves[b] = expecting[b] && offered[source[b]] && owner[source[b]] == BRANCH_BITS'(b);
    assign done[b] = moves[b] && last[source[b]];
    always_ff @(posedge clk) begin
      data_o[b] <= data[source[b]];
      tag_o[b] <= tag[b];
    end
  end

  always_ff @(posedge clk) begin
    valid_o <= rst_n ? moves : '0;
    error_o <= rst_n && refused != '0;
  end
endmodule
