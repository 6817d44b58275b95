// SPDX-License-Identifier: Apache-2.0
// Reorders a raster that is COLUMNS tiles wide so that each tile leaves whole, left to right.
// One pixel per cycle passes on each side. The input never stalls if the output is taken evenly at the
// input's mean rate, or faster. s_ready_o does not depend on m_ready_i.
//
// SLOW_RAM suits block RAM that takes most of a cycle: its addresses come from registers, no multiplexer
// follows it, and each side rests for a cycle or two after each tile row.
//
// The first tile of a band can leave as it arrives, and each row that leaves frees room for any other.
// So tile rows share a pool of little more than COLUMNS-1 tiles, where two swapped bands need 2*COLUMNS.
module gw_tile_order #(
  parameter int TILE_WIDTH = 80,
  parameter int TILE_HEIGHT = 45,
  parameter int COLUMNS = 4,
  parameter int PIXEL_BITS = 24,
  parameter bit SLOW_RAM = 0
) (
  input logic clk,
  input logic rst_n,
  input logic [PIXEL_BITS-1:0] s_data_i,
  input logic s_valid_i,
  output logic s_ready_o,
  output logic [PIXEL_BITS-1:0] m_data_o,
  output logic m_valid_o,
  input logic m_ready_i
);
  if (TILE_WIDTH < 2 || TILE_HEIGHT < 2 || COLUMNS < 2) begin : g_bad_size
    $error("gw_tile_order: TILE_WIDTH, TILE_HEIGHT and COLUMNS must be at least 2");
  end

  // Four raster rows to spare: one arrives in a burst, and the rest absorb the consumer's jitter.
  localparam int SLOTS = (COLUMNS - 1) * TILE_HEIGHT + 4 * COLUMNS;
  localparam int WORDS = SLOTS * TILE_WIDTH;
  // A slot holds one tile row, and is known by the address of its first pixel.
  typedef logic [$clog2(WORDS)-1:0] address_t;

  logic write, read, readable, write_last, read_last, written, written_q, emptied, emptied_q, read_last_row;
  logic [$clog2(TILE_WIDTH)-1:0] write_x, read_x;
  logic [$clog2(COLUMNS)-1:0] write_column, read_column;
  logic [COLUMNS-1:0] queue_ready, queue_valid;
  address_t [COLUMNS-1:0] queue_slot;
  // After reset, slots are handed out in order; from then on, as they are freed.
  logic fresh_q, freed_valid;
  address_t fresh_slot_q, freed_slot, write_slot, read_slot;

  assign write_slot = fresh_q ? fresh_slot_q : freed_slot;
  assign s_ready_o = (fresh_q || freed_valid) && queue_ready[write_column] && !(SLOW_RAM && written_q);
  assign write = s_valid_i && s_ready_o;
  assign written = SLOW_RAM ? written_q : write && write_last;
  assign read_slot = queue_slot[read_column];
  assign read = readable && (!m_valid_o || m_ready_i);
  assign emptied = SLOW_RAM ? emptied_q : read && read_last;

  always_ff @(posedge clk) begin
    written_q <= rst_n && write && write_last;
    emptied_q <= rst_n && read && read_last;
  end

  // verilator lint_off PINCONNECTEMPTY
  gw_counter #(
    .COUNT(TILE_WIDTH)
  ) u_write_x (
    .clk,
    .rst_n,
    .step_i(write),
    .value_o(write_x),
    .next_o(),
    .last_o(write_last)
  );
  gw_counter #(
    .COUNT(COLUMNS)
  ) u_write_column (
    .clk,
    .rst_n,
    .step_i(written),
    .value_o(write_column),
    .next_o(),
    .last_o()
  );
  gw_counter #(
    .COUNT(TILE_WIDTH)
  ) u_read_x (
    .clk,
    .rst_n,
    .step_i(read),
    .value_o(read_x),
    .next_o(),
    .last_o(read_last)
  );
  gw_counter #(
    .COUNT(TILE_HEIGHT)
  ) u_read_row (
    .clk,
    .rst_n,
    .step_i(emptied),
    .value_o(),
    .next_o(),
    .last_o(read_last_row)
  );
  gw_counter #(
    .COUNT(COLUMNS)
  ) u_read_column (
    .clk,
    .rst_n,
    .step_i(emptied && read_last_row),
    .value_o(read_column),
    .next_o(),
    .last_o()
  );

  // It has room for every slot, so it is always ready.
  gw_fifo #(
    .WIDTH($bits(address_t)),
    .DEPTH(SLOTS)
  ) u_freed (
    .clk,
    .rst_n,
    .s_data_i(read_slot),
    .s_valid_i(emptied),
    .s_ready_o(),
    .m_data_o(freed_slot),
    .m_valid_o(freed_valid),
    .m_ready_i(written && !fresh_q)
  );
  // verilator lint_on PINCONNECTEMPTY

  for (genvar c = 0; c < COLUMNS; c++) begin : g_column
    // A row of column c waits while COLUMNS-1+c tiles leave, and that many over COLUMNS arrive behind it.
    gw_fifo #(
      .WIDTH($bits(address_t)),
      .DEPTH((COLUMNS - 1 + c) * TILE_HEIGHT / COLUMNS + 8)
    ) u_queue (
      .clk,
      .rst_n,
      .s_data_i(write_slot),
      .s_valid_i(written && int'(write_column) == c),
      .s_ready_o(queue_ready[c]),
      .m_data_o(queue_slot[c]),
      .m_valid_o(queue_valid[c]),
      .m_ready_i(emptied && int'(read_column) == c)
    );
  end

  // What an 18-kbit block holds of every pixel.
  localparam int SLICE = !SLOW_RAM || WORDS <= 1024 ? PIXEL_BITS : WORDS <= 2048 ? 9 : WORDS <= 8192 ? 2 : 1;
  logic store;
  logic [PIXEL_BITS-1:0] pixel;
  address_t write_address, read_address;

  if (SLOW_RAM) begin : g_registers
    always_ff @(posedge clk) begin
      store <= write;
      pixel <= s_data_i;
      write_address <= write_slot + address_t'(write_x);
      readable <= rst_n && queue_valid[read_column] && !(read && read_last) && !emptied_q;
      if (!readable) read_address <= read_slot + address_t'(read_x);
      else if (read) read_address <= read_address + 1'b1;
    end
  end else begin : g_wires
    assign store = write;
    assign pixel = s_data_i;
    assign write_address = write_slot + address_t'(write_x);
    assign readable = queue_valid[read_column];
    assign read_address = read_slot + address_t'(read_x);
  end

  for (genvar low = 0; low < PIXEL_BITS; low += SLICE) begin : g_slice
    localparam int BITS = PIXEL_BITS - low < SLICE ? PIXEL_BITS - low : SLICE;

    gw_ram #(
      .WIDTH(BITS),
      .DEPTH(WORDS),
      .BLOCK(1)
    ) u_pixels (
      .clk,
      .write_i(store),
      .write_address_i(write_address),
      .write_data_i(pixel[low+:BITS]),
      .read_i(read),
      .read_address_i(read_address),
      .read_data_o(m_data_o[low+:BITS])
    );
  end

  always_ff @(posedge clk) begin
    if (!rst_n) begin
      fresh_q <= 1'b1;
      fresh_slot_q <= '0;
      m_valid_o <= 1'b0;
    end else begin
      if (written && fresh_q) begin
        fresh_q <= fresh_slot_q != address_t'(WORDS - TILE_WIDTH);
        fresh_slot_q <= fresh_slot_q + address_t'(TILE_WIDTH);
      end
      if (!m_valid_o || m_ready_i) m_valid_o <= read;
    end
  end
endmodule
