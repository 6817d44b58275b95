// SPDX-License-Identifier: Apache-2.0
// Walks the chunks of one frame buffer after another, as transfers of 64-bit words within one region.
// A writer goes plane by plane, as a sensor delivers. A reader (GATHER) goes chunk by chunk across the planes,
// with the pattern as one more plane. It starts a frame when start_i allows, and offers a transfer a cycle.
module gw_isp_addresses
  import gw_isp_pkg::*;
#(
  parameter bit GATHER = 1'b0
) (
  input logic clk,
  input logic rst_n,
  input layout_t layout_i,
  input logic rewind_i,  // back to the first buffer; only between frames

  input logic start_i,
  output frame_count_t started_o,

  output logic m_valid_o,
  input logic m_ready_i,
  output logic [31:0] m_address_o,
  output logic [7:0] m_words_o,
  output logic [4:0] m_plane_o,
  output logic m_last_o
);
  logic [17:0] groups_left_q;
  logic [1:0] buffer_q;
  logic [31:0] buffer_offset_q, plane_offset_q, chunk_offset_q, pattern_offset_q;
  logic last_plane, last_chunk, last_buffer;
  logic [7:0] groups;

  assign last_plane = m_plane_o == layout_i.planes - 5'(!(GATHER && layout_i.use_pattern));
  assign last_chunk = groups_left_q <= 18'(layout_i.chunk_groups);
  assign last_buffer = buffer_q == layout_i.buffers - 1'b1;
  assign m_last_o = last_plane && last_chunk;
  assign groups = last_chunk ? 8'(groups_left_q) : 8'(layout_i.chunk_groups);
  assign m_words_o = groups + (groups << 1);
  assign m_address_o = GATHER && m_plane_o == layout_i.planes ? layout_i.pattern_base + pattern_offset_q
      : layout_i.base + buffer_offset_q + plane_offset_q + chunk_offset_q;

  always_ff @(posedge clk) begin
    if (!m_valid_o) begin
      m_plane_o <= '0;
      plane_offset_q <= '0;
      chunk_offset_q <= '0;
      pattern_offset_q <= '0;
      groups_left_q <= groups_of(layout_i.pixels);
      m_valid_o <= start_i;
      started_o <= started_o + frame_count_t'(start_i);
    end else if (m_ready_i) begin
      if (GATHER || last_chunk) begin
        m_plane_o <= last_plane ? '0 : m_plane_o + 1'b1;
        plane_offset_q <= last_plane ? '0 : plane_offset_q + layout_i.plane_stride;
      end
      if (!GATHER || last_plane) begin
        groups_left_q <= last_chunk ? groups_of(layout_i.pixels) : groups_left_q - 18'(groups);
        chunk_offset_q <= last_chunk ? '0 : chunk_offset_q + layout_i.chunk_stride;
        pattern_offset_q <= pattern_offset_q + 32'({m_words_o, 3'd0});
      end
      if (m_last_o) begin
        m_valid_o <= 1'b0;
        buffer_q <= last_buffer ? '0 : buffer_q + 1'b1;
        buffer_offset_q <= last_buffer ? '0 : buffer_offset_q + layout_i.buffer_stride;
      end
    end
    if (!rst_n || rewind_i) begin
      buffer_q <= '0;
      buffer_offset_q <= '0;
    end
    if (!rst_n) begin
      m_valid_o <= '0;
      started_o <= '0;
    end
  end
endmodule
