// SPDX-License-Identifier: Apache-2.0
// Two tiles of STEPS rows of weights: one is read, a cycle after address_i, while a stream fills the other.
// GATHER words of the stream hold SPLIT rows, the first lowest. After TILES tiles it starts again at a new word.
// loaded_o says which places hold a tile, and free_i empties the older.
module gw_tile_weights #(
  parameter int STREAM_BITS = 16,
  parameter int WIDTH = 10,
  parameter int GATHER = 2,
  parameter int SPLIT = 3,
  parameter int STEPS = 5,
  parameter int TILES = 2,
  parameter bit BLOCK = 0,
  localparam int ADDRESS_BITS = $clog2(2 * STEPS)
) (
  input logic clk,
  input logic rst_n,
  input logic [STREAM_BITS-1:0] s_data_i,
  input logic s_valid_i,
  output logic s_ready_o,
  output logic [1:0] loaded_o,
  input logic free_i,
  input logic [ADDRESS_BITS-1:0] address_i,
  output logic [WIDTH-1:0] data_o
);
  if (SPLIT * WIDTH > GATHER * STREAM_BITS) begin : g_bad_split
    $error("gw_tile_weights: GATHER words must hold SPLIT rows");
  end

  localparam int SPLIT_BITS = SPLIT > 1 ? $clog2(SPLIT) : 1;

  // verilator lint_off UNUSEDSIGNAL
  logic [GATHER*STREAM_BITS-1:0] words;
  // verilator lint_on UNUSEDSIGNAL
  logic [WIDTH-1:0] rows[SPLIT];
  logic [SPLIT_BITS-1:0] row;
  logic [ADDRESS_BITS-1:0] write_address;
  logic gathered, write, last_row, last_step, last_tile, restart, filling_q, reading_q;

  assign write = gathered && !loaded_o[filling_q];
  assign restart = write && last_step && last_tile;

  for (genvar r = 0; r < SPLIT; r++) begin : g_row
    assign rows[r] = words[r*WIDTH+:WIDTH];
  end

  gw_widen #(
    .WIDTH(STREAM_BITS),
    .RATIO(GATHER)
  ) u_gather (
    .clk,
    .rst_n,
    .s_data_i,
    .s_valid_i,
    .s_ready_o,
    .m_data_o(words),
    .m_valid_o(gathered),
    .m_ready_i(restart || (write && last_row))
  );
  // verilator lint_off PINCONNECTEMPTY
  gw_counter #(
    .COUNT(SPLIT)
  ) u_row (
    .clk,
    .rst_n(rst_n && !restart),
    .step_i(write),
    .value_o(row),
    .next_o(),
    .last_o(last_row)
  );
  gw_counter #(
    .COUNT(STEPS)
  ) u_step (
    .clk,
    .rst_n,
    .step_i(write),
    .value_o(),
    .next_o(),
    .last_o(last_step)
  );
  gw_counter #(
    .COUNT(TILES)
  ) u_tile (
    .clk,
    .rst_n,
    .step_i(write && last_step),
    .value_o(),
    .next_o(),
    .last_o(last_tile)
  );
  gw_counter #(
    .COUNT(2 * STEPS)
  ) u_address (
    .clk,
    .rst_n,
    .step_i(write),
    .value_o(write_address),
    .next_o(),
    .last_o()
  );
  // verilator lint_on PINCONNECTEMPTY
  gw_ram #(
    .WIDTH(WIDTH),
    .DEPTH(2 * STEPS),
    .BLOCK(BLOCK)
  ) u_tiles (
    .clk,
    .write_i(write),
    .write_address_i(write_address),
    .write_data_i(rows[row]),
    .read_i(1'b1),
    .read_address_i(address_i),
    .read_data_o(data_o)
  );

  always_ff @(posedge clk) begin
    if (write && last_step) begin
      loaded_o[filling_q] <= 1'b1;
      filling_q <= !filling_q;
    end
    if (free_i) begin
      loaded_o[reading_q] <= 1'b0;
      reading_q <= !reading_q;
    end
    if (!rst_n) begin
      loaded_o <= '0;
      filling_q <= 1'b0;
      reading_q <= 1'b0;
    end
  end
endmodule
