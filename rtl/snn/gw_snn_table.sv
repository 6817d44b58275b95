// SPDX-License-Identifier: Apache-2.0
// A memory that packets fill WRITE_BITS at a time and that is read whole, a cycle after read_i.
// An entry takes the next power of two of write addresses, low word first.
module gw_snn_table
  import gw_snn_pkg::*;
#(
  parameter target_t TARGET = TO_NEURONS,
  parameter int WIDTH = 40,
  parameter int DEPTH = 32,
  parameter bit BLOCK = 0,
  parameter int WRITE_BITS = 32,  // 36 takes the extension too
  localparam int ADDRESS_BITS = $clog2(DEPTH)
) (
  input logic clk,
  // verilator lint_off UNUSEDSIGNAL
  input write_t write_i,
  // verilator lint_on UNUSEDSIGNAL
  input logic read_i,
  input logic [ADDRESS_BITS-1:0] address_i,
  output logic [WIDTH-1:0] data_o
);
  if (DEPTH < 2) begin : g_bad_depth
    $error("gw_snn_table: DEPTH must be at least 2");
  end

  localparam int WORDS = (WIDTH + WRITE_BITS - 1) / WRITE_BITS, WORD_BITS = $clog2(WORDS);

  for (genvar word = 0; word < WORDS; word++) begin : g_word
    localparam int BITS = word < WORDS - 1 ? WRITE_BITS : WIDTH - WRITE_BITS * word;

    gw_ram #(
      .WIDTH(BITS),
      .DEPTH(DEPTH),
      .BLOCK(BLOCK)
    ) u_ram (
      .clk,
      .write_i(write_i.valid && write_i.target == TARGET && write_i.address % 2 ** WORD_BITS == word),
      .write_address_i(write_i.address[WORD_BITS+:ADDRESS_BITS]),
      .write_data_i(BITS'({write_i.extension, write_i.word})),
      .read_i,
      .read_address_i(address_i),
      .read_data_o(data_o[WRITE_BITS*word+:BITS])
    );
  end
endmodule
