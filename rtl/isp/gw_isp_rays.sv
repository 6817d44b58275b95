// SPDX-License-Identifier: Apache-2.0
// The unit ray of pixel (x_i, y_i), with 16 fraction bits, interpolated between the corners of its cell in a
// table that the host fills from the lens model. The table is banked by the parity of row and column, so the
// four corners of any cell are read at once. Takes a pixel on every cycle with en_i and answers 5 later.
module gw_isp_rays
  import gw_isp_pkg::*;
(
  input logic clk,
  input logic en_i,
  input grid_t grid_i,

  input logic table_write_i,
  input logic [14:0] table_address_i,  // {axis, odd row, odd column, node}
  input logic [17:0] table_data_i,

  input logic [10:0] x_i,
  input logic [10:0] y_i,
  output logic [2:0][17:0] ray_o
);
  typedef struct packed {
    logic [1:0][10:0] node;  // the even and the odd node on either side, each counted within its banks
    logic [5:0] odd_weight;  // of 32
  } position_t;

  function automatic position_t locate(logic [10:0] position, logic [2:0] cell_shift);
    logic [10:0] cell_index;
    logic [4:0] along;
    {cell_index, along} = {position, 5'd0} >> cell_shift;
    locate.node = {cell_index >> 1, (cell_index >> 1) + 11'(cell_index[0])};
    locate.odd_weight = cell_index[0] ? 6'd32 - 6'(along) : 6'(along);
  endfunction

  position_t column_q, row_q;
  logic [10:0] node_q[4];
  logic [5:0] column_weight, row_weight;
  always_ff @(posedge clk) begin
    if (en_i) begin
      column_q <= locate(x_i, grid_i.cell_shift);
      row_q <= locate(y_i, grid_i.cell_shift);
      for (int b = 0; b < 4; b++) node_q[b] <= row_q.node[b/2] * grid_i.stride + column_q.node[b%2];
    end
  end
  gw_delay #(
    .WIDTH(6),
    .CYCLES(2)
  ) u_column (
    .clk,
    .rst_n(1'b1),
    .en_i,
    .data_i(column_q.odd_weight),
    .data_o(column_weight)
  );
  gw_delay #(
    .WIDTH(6),
    .CYCLES(3)
  ) u_row (
    .clk,
    .rst_n(1'b1),
    .en_i,
    .data_i(row_q.odd_weight),
    .data_o(row_weight)
  );

  for (genvar axis = 0; axis < 3; axis++) begin : g_axis
    logic signed [17:0] corner_q[4];
    for (genvar b = 0; b < 4; b++) begin : g_bank
      gw_ram #(
        .WIDTH(18),
        .DEPTH(2048),
        .BLOCK(1)
      ) u_nodes (
        .clk,
        .write_i(table_write_i && table_address_i[14:11] == 4'(4 * axis + b)),
        .write_address_i(table_address_i[10:0]),
        .write_data_i(table_data_i),
        .read_i(en_i),
        .read_address_i(node_q[b]),
        .read_data_o(corner_q[b])
      );
    end

    logic signed [22:0] edge_q[2];
    logic signed [23:0] descent;
    assign descent = 24'(edge_q[1]) - 24'(edge_q[0]);
    for (genvar e = 0; e < 2; e++) begin : g_edge
      logic signed [18:0] rise;
      assign rise = 19'(corner_q[2*e+1]) - 19'(corner_q[2*e]);
      always_ff @(posedge clk) begin
        if (en_i) edge_q[e] <= (23'(corner_q[2*e]) <<< 5) + 23'(rise) * signed'(23'(column_weight));
      end
    end
    always_ff @(posedge clk) begin
      if (en_i) begin
        ray_o[axis] <= 18'(((28'(edge_q[0]) <<< 5) + 28'sd512 + 28'(descent) * signed'(28'(row_weight))) >>> 10);
      end
    end
  end
endmodule
