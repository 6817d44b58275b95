// SPDX-License-Identifier: Apache-2.0
// Cuts a WIDTH x HEIGHT RGB raster into GRID x GRID tiles and averages each down by CELL.
// In: LANES pixels a beat, in raster order. Out: one pixel a beat, tile after tile in reading order.
// A pixel is {blue, green, red}, 8 bits each. Frames follow one another from reset, with no marker.
// A beat is taken in every cycle as long as the output is taken evenly over the frame time, or faster.
// QUEUED puts a queue on both sides of the pixels' block RAM, for parts as slow as the ECP5.
module gw_tiler #(
  parameter int WIDTH = 1920,
  parameter int HEIGHT = 1080,
  parameter int GRID = 4,
  parameter int CELL = 6,
  parameter int LANES = 4,
  parameter int QUEUED = 0
) (
  input logic clk,
  input logic rst_n,
  input logic [LANES*24-1:0] s_axis_tdata,
  input logic s_axis_tvalid,
  output logic s_axis_tready,
  output logic [23:0] m_axis_tdata,
  output logic m_axis_tvalid,
  input logic m_axis_tready
);
  if (WIDTH % (GRID * CELL) != 0 || HEIGHT % (GRID * CELL) != 0) begin : g_bad_size
    $error("gw_tiler: WIDTH and HEIGHT must be multiples of GRID * CELL");
  end

  logic [23:0] mean, raster, tiled;
  logic mean_valid, mean_ready, raster_valid, raster_ready, tiled_valid, tiled_ready;

  gw_cell_mean #(
    .WIDTH(WIDTH),
    .CELL(CELL),
    .LANES(LANES)
  ) u_mean (
    .clk,
    .rst_n,
    .s_data_i(s_axis_tdata),
    .s_valid_i(s_axis_tvalid),
    .s_ready_o(s_axis_tready),
    .m_data_o(mean),
    .m_valid_o(mean_valid),
    .m_ready_i(mean_ready)
  );

  gw_tile_order #(
    .TILE_WIDTH(WIDTH / (GRID * CELL)),
    .TILE_HEIGHT(HEIGHT / (GRID * CELL)),
    .COLUMNS(GRID),
    .PIXEL_BITS(24),
    .SLOW_RAM(QUEUED != 0)
  ) u_order (
    .clk,
    .rst_n,
    .s_data_i(raster),
    .s_valid_i(raster_valid),
    .s_ready_o(raster_ready),
    .m_data_o(tiled),
    .m_valid_o(tiled_valid),
    .m_ready_i(tiled_ready)
  );

  if (QUEUED != 0) begin : g_queues
    gw_fifo #(
      .WIDTH(24),
      .DEPTH(4)
    ) u_raster (
      .clk,
      .rst_n,
      .s_data_i(mean),
      .s_valid_i(mean_valid),
      .s_ready_o(mean_ready),
      .m_data_o(raster),
      .m_valid_o(raster_valid),
      .m_ready_i(raster_ready)
    );
    gw_fifo #(
      .WIDTH(24),
      .DEPTH(4)
    ) u_tiled (
      .clk,
      .rst_n,
      .s_data_i(tiled),
      .s_valid_i(tiled_valid),
      .s_ready_o(tiled_ready),
      .m_data_o(m_axis_tdata),
      .m_valid_o(m_axis_tvalid),
      .m_ready_i(m_axis_tready)
    );
  end else begin : g_wires
    assign raster = mean;
    assign raster_valid = mean_valid;
    assign mean_ready = raster_ready;
    assign m_axis_tdata = tiled;
    assign m_axis_tvalid = tiled_valid;
    assign tiled_ready = m_axis_tready;
  end
endmodule
