// SPDX-License-Identifier: Apache-2.0
// Reads each buffered frame back from two ports, one chunk of every plane after another, as 128-bit words
// tagged with their slot: 4 * lane + phase step, or `PLANES` for the pattern. A word a cycle at best.
module gw_isp_fetch
  import gw_isp_pkg::*;
(
  input logic clk,
  input logic rst_n,
  input layout_t layout_i,
  input logic [31:0] region_stride_i,
  input logic [PLANES-1:0][4:0] slots_i,  // of each plane, in the order of arrival
  input logic rewind_i,

  input frame_count_t written_i,
  output frame_count_t fetched_o,
  output logic memory_error_o,

  output logic m_valid_o,
  input logic m_ready_i,
  output logic [127:0] m_word_o,
  output logic [4:0] m_slot_o,

  output logic [1:0][31:0] m_axi_araddr,
  output logic [1:0][7:0] m_axi_arlen,
  output logic [1:0][2:0] m_axi_arsize,
  output logic [1:0][1:0] m_axi_arburst,
  output logic [1:0] m_axi_arvalid,
  input logic [1:0] m_axi_arready,
  input logic [1:0][63:0] m_axi_rdata,
  input logic [1:0][1:0] m_axi_rresp,
  input logic [1:0] m_axi_rlast,
  input logic [1:0] m_axi_rvalid,
  output logic [1:0] m_axi_rready
);
  frame_count_t started;
  logic transfer_valid, last_transfer;
  logic [1:0] transfer_ready, refused, has_half, frame_ends;
  logic [31:0] address;
  logic [7:0] words;
  logic [4:0] plane, slot, half_slot[2];
  gw_isp_addresses #(
    .GATHER(1'b1)
  ) u_addresses (
    .clk,
    .rst_n,
    .layout_i,
    .rewind_i,
    .start_i(started != written_i),
    .started_o(started),
    .m_valid_o(transfer_valid),
    .m_ready_i(&transfer_ready),
    .m_address_o(address),
    .m_words_o(words),
    .m_plane_o(plane),
    .m_last_o(last_transfer)
  );
  assign slot = plane == layout_i.planes ? 5'(PLANES) : slots_i[plane];

  for (genvar p = 0; p < 2; p++) begin : g_port
    logic valid, ready, last_word, of_last_transfer;
    logic [63:0] half;
    logic [4:0] its_slot;
    gw_axi_reader #(
      .DATA_BITS(64),
      .LENGTH_BITS(8),
      .TAG_BITS(6)
    ) u_reader (
      .clk,
      .rst_n,
      .cmd_valid_i(transfer_valid && &transfer_ready),
      .cmd_ready_o(transfer_ready[p]),
      .cmd_address_i(p == 0 ? address : address + region_stride_i),
      .cmd_words_i(words),
      .cmd_tag_i({last_transfer, slot}),
      .valid_o(valid),
      .ready_i(ready),
      .data_o(half),
      .tag_o({of_last_transfer, its_slot}),
      .last_o(last_word),
      .error_o(refused[p]),
      .m_axi_araddr(m_axi_araddr[p]),
      .m_axi_arlen(m_axi_arlen[p]),
      .m_axi_arsize(m_axi_arsize[p]),
      .m_axi_arburst(m_axi_arburst[p]),
      .m_axi_arvalid(m_axi_arvalid[p]),
      .m_axi_arready(m_axi_arready[p]),
      .m_axi_rdata(m_axi_rdata[p]),
      .m_axi_rresp(m_axi_rresp[p]),
      .m_axi_rlast(m_axi_rlast[p]),
      .m_axi_rvalid(m_axi_rvalid[p]),
      .m_axi_rready(m_axi_rready[p])
    );
    // Lets one port run on while the other seeks or waits for its turn.
    gw_fifo #(
      .WIDTH(70),
      .DEPTH(32)
    ) u_skew (
      .clk,
      .rst_n,
      .s_valid_i(valid),
      .s_ready_o(ready),
      .s_data_i({of_last_transfer && last_word, its_slot, half}),
      .m_valid_o(has_half[p]),
      .m_ready_i(m_valid_o && m_ready_i),
      .m_data_o({frame_ends[p], half_slot[p], m_word_o[64*p+:64]})
    );
  end

  assign m_valid_o = &has_half;
  assign m_slot_o = half_slot[0];
  assign memory_error_o = |refused;
  always_ff @(posedge clk) begin
    if (!rst_n) fetched_o <= '0;
    else if (m_valid_o && m_ready_i && &frame_ends) fetched_o <= fetched_o + 1'b1;
  end

  assert property (@(posedge clk) disable iff (!rst_n) m_valid_o |-> half_slot[0] == half_slot[1])
  else $error("gw_isp_fetch: the two ports are out of step");
endmodule
