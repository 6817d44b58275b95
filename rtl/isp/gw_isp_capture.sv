// SPDX-License-Identifier: Apache-2.0
// Writes the sensor's phase frames to DRAM as they arrive: eight 12-bit samples a beat, packed into 128-bit
// words whose halves go to two ports. Takes a beat a cycle while a buffer is free and the memory keeps up,
// and pauses for up to 3 cycles to pad a phase frame to whole words.
module gw_isp_capture
  import gw_isp_pkg::*;
(
  input logic clk,
  input logic rst_n,
  input layout_t layout_i,
  input logic [31:0] region_stride_i,
  input logic enable_i,  // a frame that has begun is taken to its end regardless
  input logic rewind_i,

  input logic s_valid_i,
  output logic s_ready_o,
  input logic [95:0] s_data_i,
  input logic s_last_i,  // the last beat of a phase frame

  output logic begins_o,
  output frame_count_t written_o,
  input frame_count_t fetched_i,
  output logic framing_error_o,
  output logic memory_error_o,

  output logic [1:0][31:0] m_axi_awaddr,
  output logic [1:0][7:0] m_axi_awlen,
  output logic [1:0][2:0] m_axi_awsize,
  output logic [1:0][1:0] m_axi_awburst,
  output logic [1:0] m_axi_awvalid,
  input logic [1:0] m_axi_awready,
  output logic [1:0][63:0] m_axi_wdata,
  output logic [1:0][7:0] m_axi_wstrb,
  output logic [1:0] m_axi_wlast,
  output logic [1:0] m_axi_wvalid,
  input logic [1:0] m_axi_wready,
  input logic [1:0][1:0] m_axi_bresp,
  input logic [1:0] m_axi_bvalid,
  output logic [1:0] m_axi_bready
);
  logic [19:0] beat_q, last_beat_q;
  logic [4:0] plane_q;
  logic [95:0] previous_q;
  logic [127:0] word;
  logic [1:0] room;
  logic padding_q, open_q, step, samples_end, plane_ends, frame_ends;
  frame_count_t begun_q;

  assign s_ready_o = &room && !padding_q && (open_q || enable_i);
  assign step = padding_q ? &room : s_valid_i && s_ready_o;
  assign samples_end = beat_q == last_beat_q;
  assign plane_ends = (samples_end || padding_q) && &beat_q[1:0];
  assign frame_ends = plane_ends && plane_q == layout_i.planes - 1'b1;
  assign begins_o = step && !open_q;
  assign framing_error_o = s_valid_i && s_ready_o && s_last_i != samples_end;

  // Four beats make three words.
  always_comb begin
    unique case (beat_q[1:0])
      2'd1: word = {s_data_i[31:0], previous_q};
      2'd2: word = {s_data_i[63:0], previous_q[95:32]};
      default: word = {s_data_i, previous_q[95:64]};
    endcase
  end

  always_ff @(posedge clk) begin
    last_beat_q <= 20'((layout_i.pixels - 1'b1) >> 3);
    if (step) begin
      previous_q <= s_data_i;
      beat_q <= plane_ends ? '0 : beat_q + 1'b1;
      padding_q <= (samples_end || padding_q) && !plane_ends;
      if (plane_ends) plane_q <= frame_ends ? '0 : plane_q + 1'b1;
      open_q <= !frame_ends;
      begun_q <= begun_q + frame_count_t'(begins_o);
    end
    if (!rst_n) begin
      beat_q <= '0;
      padding_q <= '0;
      plane_q <= '0;
      open_q <= '0;
      begun_q <= '0;
    end
  end

  frame_count_t started, written_q[2];
  logic transfer_valid, last_transfer;
  logic [1:0] transfer_ready, refused;
  logic [31:0] address;
  logic [7:0] words;
  logic [4:0] unused_plane;
  gw_isp_addresses #(
    .GATHER(1'b0)
  ) u_addresses (
    .clk,
    .rst_n,
    .layout_i,
    .rewind_i,
    .start_i(started != begun_q && started - fetched_i < frame_count_t'(layout_i.buffers)),
    .started_o(started),
    .m_valid_o(transfer_valid),
    .m_ready_i(&transfer_ready),
    .m_address_o(address),
    .m_words_o(words),
    .m_plane_o(unused_plane),
    .m_last_o(last_transfer)
  );

  for (genvar p = 0; p < 2; p++) begin : g_port
    logic valid, ready, done, frame_done;
    logic [63:0] half;
    gw_fifo #(
      .WIDTH(64),
      .DEPTH(512),
      .BLOCK(1)
    ) u_backlog (
      .clk,
      .rst_n,
      .s_valid_i(step && beat_q[1:0] != '0),
      .s_ready_o(room[p]),
      .s_data_i(word[64*p+:64]),
      .m_valid_o(valid),
      .m_ready_i(ready),
      .m_data_o(half)
    );
    gw_axi_writer #(
      .DATA_BITS(64),
      .LENGTH_BITS(8),
      .TAG_BITS(1)
    ) u_writer (
      .clk,
      .rst_n,
      .cmd_valid_i(transfer_valid && &transfer_ready),
      .cmd_ready_o(transfer_ready[p]),
      .cmd_address_i(p == 0 ? address : address + region_stride_i),
      .cmd_words_i(words),
      .cmd_tag_i(last_transfer),
      .valid_i(valid),
      .ready_o(ready),
      .data_i(half),
      .done_o(done),
      .done_tag_o(frame_done),
      .error_o(refused[p]),
      .m_axi_awaddr(m_axi_awaddr[p]),
      .m_axi_awlen(m_axi_awlen[p]),
      .m_axi_awsize(m_axi_awsize[p]),
      .m_axi_awburst(m_axi_awburst[p]),
      .m_axi_awvalid(m_axi_awvalid[p]),
      .m_axi_awready(m_axi_awready[p]),
      .m_axi_wdata(m_axi_wdata[p]),
      .m_axi_wstrb(m_axi_wstrb[p]),
      .m_axi_wlast(m_axi_wlast[p]),
      .m_axi_wvalid(m_axi_wvalid[p]),
      .m_axi_wready(m_axi_wready[p]),
      .m_axi_bresp(m_axi_bresp[p]),
      .m_axi_bvalid(m_axi_bvalid[p]),
      .m_axi_bready(m_axi_bready[p])
    );
    always_ff @(posedge clk) written_q[p] <= !rst_n ? '0 : written_q[p] + frame_count_t'(done && frame_done);
  end

  // A frame is in memory once both ports have had it acknowledged.
  always_ff @(posedge clk) begin
    if (!rst_n) written_o <= '0;
    else if (written_q[0] != written_o && written_q[1] != written_o) written_o <= written_o + 1'b1;
  end
  assign memory_error_o = |refused;
endmodule
