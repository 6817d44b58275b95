// SPDX-License-Identifier: Apache-2.0
// The weight prefetcher: a ring of 512 tiles that two DMA channels fill, half of the lanes each, while the
// array reads other tiles. tile_o is the tile at tile_i two cycles later. done_o pulses once an instruction's
// tiles are all in.
module gw_engine_weights
  import gw_engine_pkg::*;
(
  input logic clk,
  input logic rst_n,
  input logic start_i,
  // verilator lint_off UNUSEDSIGNAL
  input transfer_t transfer_i,
  // verilator lint_on UNUSEDSIGNAL
  output logic done_o,
  output logic error_o,
  input logic [8:0] tile_i,
  output tile_t tile_o,
  output read_request_t [1:0] request_o,
  input read_reply_t [1:0] reply_i
);
  localparam int COLUMNS = LANES * 2;  // the beats of a tile that one channel brings
  localparam int COLUMN_BITS = $clog2(COLUMNS);

  logic [1:0] ended_q, errors;
  logic [1:0][COLUMNS-1:0][63:0] stored;

  for (genvar half = 0; half < 2; half++) begin : g_half
    gather_t gather;
    logic valid, last, valid_q;
    logic [63:0] data, data_q;
    logic [8:0] tile_q;
    logic [COLUMN_BITS-1:0] column_q;

    always_comb begin
      gather = transfer_i.dram;
      if (half == 1) gather.address += 29'(transfer_i.upper);
    end

    gw_engine_read u_read (
      .clk,
      .rst_n,
      .start_i,
      .gather_i(gather),
      .m_valid_o(valid),
      .m_ready_i(1'b1),
      .m_data_o(data),
      .m_last_o(last),
      .error_o(errors[half]),
      .request_o(request_o[half]),
      .reply_i(reply_i[half])
    );

    always_ff @(posedge clk) begin
      valid_q <= valid;
      data_q <= data;
      if (start_i) begin
        tile_q <= transfer_i.place[8:0];
        column_q <= COLUMN_BITS'(0);
      end else if (valid_q) {tile_q, column_q} <= {tile_q, column_q} + 1'b1;
      ended_q[half] <= rst_n && !done_o && (ended_q[half] || (valid && last));
    end

    for (genvar column = 0; column < COLUMNS; column++) begin : g_column
      gw_engine_ram #(
        .WIDTH(64),
        .DEPTH(512)
      ) u_ram (
        .clk,
        .write_i(valid_q && column_q == column),
        .write_address_i(tile_q),
        .write_data_i(data_q),
        .read_address_i(tile_i),
        .read_data_o(stored[half][column])
      );
    end
  end

  assign done_o = &ended_q;
  assign error_o = |errors;
  always_ff @(posedge clk) tile_o <= stored;
endmodule
