// SPDX-License-Identifier: Apache-2.0
// Turns a raster of distances into points: (x, y, z) = distance * the pixel's unit ray, rounded to mm.
// A stream in and out, a pixel a cycle; s_ready_o is m_ready_i. m_last_o marks the last pixel of a frame.
module gw_isp_project
  import gw_isp_pkg::*;
(
  input logic clk,
  input logic rst_n,
  input size_t size_i,
  input grid_t grid_i,

  input logic table_write_i,
  input logic [14:0] table_address_i,
  input logic [17:0] table_data_i,

  input logic s_valid_i,
  output logic s_ready_o,
  input pixel_t s_pixel_i,

  output logic m_valid_o,
  input logic m_ready_i,
  output point_t m_point_o,
  output logic m_last_o
);
  localparam int RAY_CYCLES = 5;

  logic [10:0] x_q, y_q;
  logic row_ends, frame_ends, last;
  assign row_ends = 12'(x_q) == size_i.width - 1'b1;
  assign frame_ends = row_ends && 12'(y_q) == size_i.height - 1'b1;
  assign s_ready_o = m_ready_i;

  logic [2:0][17:0] ray;
  pixel_t pixel;
  gw_isp_rays u_rays (
    .clk,
    .en_i(m_ready_i),
    .grid_i,
    .table_write_i,
    .table_address_i,
    .table_data_i,
    .x_i(x_q),
    .y_i(y_q),
    .ray_o(ray)
  );
  gw_delay #(
    .WIDTH($bits(pixel_t) + 1),
    .CYCLES(RAY_CYCLES)
  ) u_pixel (
    .clk,
    .rst_n(1'b1),
    .en_i(m_ready_i),
    .data_i({frame_ends, s_pixel_i}),
    .data_o({last, pixel})
  );

  function automatic logic signed [17:0] millimetres(logic signed [17:0] component, distance_t distance);
    return 18'((36'(component) * signed'(36'(distance)) + 36'sd131072) >>> 18);
  endfunction

  gw_delay #(
    .CYCLES(RAY_CYCLES + 1),
    .RESET(1)
  ) u_valid (
    .clk,
    .rst_n,
    .en_i(m_ready_i),
    .data_i(s_valid_i),
    .data_o(m_valid_o)
  );

  always_ff @(posedge clk) begin
    if (m_ready_i) begin
      if (s_valid_i) begin
        x_q <= row_ends ? '0 : x_q + 1'b1;
        if (row_ends) y_q <= frame_ends ? '0 : y_q + 1'b1;
      end
      m_point_o <= '{
          x: 32'(millimetres(ray[0], pixel.distance)),
          y: 32'(millimetres(ray[1], pixel.distance)),
          z: 16'(millimetres(ray[2], pixel.distance)),
          flags: 8'(pixel.flags),
          confidence: pixel.confidence,
          intensity: pixel.intensity,
          distance: 16'((pixel.distance + 18'd2) >> 2)
      };
      m_last_o <= last;
    end
    if (!rst_n) begin
      x_q <= '0;
      y_q <= '0;
    end
  end
endmodule
