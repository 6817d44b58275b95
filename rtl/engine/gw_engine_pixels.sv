// SPDX-License-Identifier: Apache-2.0
// Turns packed pixels of one to three bytes into the 27 inputs of a first 3x3 convolution: a table for each
// colour normalises them, and a window gathers them. It takes a pixel a cycle while room_i allows, and each
// row starts on a new beat. A word leaves four cycles after its promise_o.
module gw_engine_pixels
  import gw_engine_pkg::*;
(
  input logic clk,
  input logic rst_n,
  input logic start_i,
  input scan_t scan_i,
  input logic [1:0] pixel_bytes_i,
  output logic busy_o,

  input logic table_write_i,
  input logic [7:0] table_address_i,

  input logic s_valid_i,
  output logic s_ready_o,
  input logic [63:0] s_data_i,

  input logic room_i,
  output logic promise_o,
  output logic valid_o,
  output word_t word_o
);
  place_t place, place_q[2];
  logic [9:0] column, column_q[2];
  logic [9:0][7:0] bytes;
  logic [15:0] earlier_q;
  logic [2:0] at_q;  // the pixel's last byte in the beat
  logic [3:0] next_at;
  logic [2:0][7:0] pixel_q, levels;
  logic [2:0][2:0][2:0][7:0] window;
  logic [1:0] advance_q;
  logic step, row_ends, last, takes, last_pixel;

  gw_engine_scan u_scan (
    .clk,
    .scan_i,
    .restart_i(start_i),
    .step_i(step),
    .place_o(place),
    .column_o(column),
    .row_ends_o(row_ends),
    .last_o(last)
  );

  assign takes = place.real_rows[2];
  assign step = busy_o && room_i && (s_valid_i || !takes);
  assign last_pixel = row_ends || (scan_i.ghost_column && column + 1'b1 == scan_i.last_column[9:0]);
  assign next_at = 4'(at_q) + 4'(pixel_bytes_i);
  assign s_ready_o = step && takes && (next_at[3] || last_pixel);
  assign promise_o = step && place.whole;
  assign bytes = {s_data_i, earlier_q};

  always_ff @(posedge clk) begin
    busy_o <= rst_n && (start_i || (busy_o && !(step && last)));
    if (start_i || (step && row_ends)) at_q <= 3'(pixel_bytes_i) - 1'b1;
    else if (step) at_q <= next_at[2:0];
    if (s_ready_o) earlier_q <= s_data_i[63:48];
    pixel_q <= bytes[4'(at_q)+:3];
    // The start is a ghost column, which pads the first row.
    advance_q <= {advance_q[0], step || start_i};
    place_q <= '{start_i ? '0 : place, place_q[0]};
    column_q <= '{column, column_q[0]};
  end

  for (genvar colour = 0; colour < 3; colour++) begin : g_colour
    gw_ram #(
      .WIDTH(8),
      .DEPTH(256)
    ) u_table (
      .clk,
      .write_i(table_write_i),
      .write_address_i(table_address_i),
      .write_data_i(s_data_i[8*colour+:8]),
      .read_i(1'b1),
      .read_address_i(pixel_q[colour]),
      .read_data_o(levels[colour])
    );
  end

  gw_engine_window #(
    .CHANNELS(3)
  ) u_window (
    .clk,
    .advance_i(advance_q[1]),
    .place_i(place_q[1]),
    .line_i(column_q[1]),
    .pad_i(scan_i.pad),
    .pixel_i(levels),
    .window_o(window)
  );
  gw_delay #(
    .CYCLES(2 + WINDOW_CYCLES),
    .RESET(1)
  ) u_valid (
    .clk,
    .rst_n,
    .data_i(promise_o),
    .data_o(valid_o)
  );
  assign word_o = $bits(word_t)'(window);
endmodule
