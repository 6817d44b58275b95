// SPDX-License-Identifier: Apache-2.0
// Takes a tiled core's results tile by tile, and gives them frame by frame, with each position's TILES words together.
// It holds 2 * BATCH frames. reserve_i promises places to frames_i of them, and room_o says that BATCH are free.
// A frame starts to leave two cycles after its last result, a word a cycle.
module gw_tile_results
  import gw_dataflow_pkg::*;
#(
  parameter int WIDTH = 8,
  parameter int POSITIONS = 3,
  parameter int TILES = 2,
  parameter int BATCH = 2,
  parameter bit BLOCK = 0,
  localparam int COUNT_BITS = $clog2(2 * BATCH + 1)
) (
  input logic clk,
  input logic rst_n,
  output logic room_o,
  input logic reserve_i,
  input logic [COUNT_BITS-1:0] frames_i,
  // verilator lint_off UNUSEDSIGNAL
  input step_t step_i,
  // verilator lint_on UNUSEDSIGNAL
  input logic [WIDTH-1:0] data_i,
  output logic [WIDTH-1:0] m_data_o,
  output logic m_valid_o,
  input logic m_ready_i
);
  localparam int DEPTH = 2 * BATCH * POSITIONS * TILES;
  typedef logic [$clog2(DEPTH)-1:0] address_t;
  typedef logic [COUNT_BITS-1:0] count_t;

  address_t write_address_q, tile_address_q, next_tile_address, read_address;
  count_t reserved_q, complete_q;
  logic read, last_word, leaves;

  assign room_o = reserved_q <= count_t'(BATCH);
  assign read = complete_q != '0 && (!m_valid_o || m_ready_i);
  assign leaves = read && last_word;
  // The next batch starts just after this one's last result.
  assign next_tile_address = !step_i.ends_frame ? tile_address_q + 1'b1
                           : write_address_q == address_t'(DEPTH - 1) ? '0 : write_address_q + 1'b1;

  // verilator lint_off PINCONNECTEMPTY
  gw_counter #(
    .COUNT(POSITIONS * TILES)
  ) u_word (
    .clk,
    .rst_n,
    .step_i(read),
    .value_o(),
    .next_o(),
    .last_o(last_word)
  );
  gw_counter #(
    .COUNT(DEPTH)
  ) u_read (
    .clk,
    .rst_n,
    .step_i(read),
    .value_o(read_address),
    .next_o(),
    .last_o()
  );
  // verilator lint_on PINCONNECTEMPTY
  gw_ram #(
    .WIDTH(WIDTH),
    .DEPTH(DEPTH),
    .BLOCK(BLOCK)
  ) u_frames (
    .clk,
    .write_i(step_i.ends_result),
    .write_address_i(write_address_q),
    .write_data_i(data_i),
    .read_i(read),
    .read_address_i(read_address),
    .read_data_o(m_data_o)
  );

  always_ff @(posedge clk) begin
    if (step_i.ends_tile) begin
      write_address_q <= next_tile_address;
      tile_address_q <= next_tile_address;
    end else if (step_i.ends_result) begin
      write_address_q <= write_address_q + address_t'(write_address_q >= address_t'(DEPTH - TILES) ? TILES - DEPTH : TILES);
    end
    reserved_q <= reserved_q + (reserve_i ? frames_i : '0) - count_t'(leaves);
    complete_q <= complete_q + count_t'(step_i.ends_frame) - count_t'(leaves);
    m_valid_o <= read || (m_valid_o && !m_ready_i);
    if (!rst_n) begin
      write_address_q <= '0;
      tile_address_q <= '0;
      reserved_q <= '0;
      complete_q <= '0;
      m_valid_o <= 1'b0;
    end
  end
endmodule
