// SPDX-License-Identifier: Apache-2.0
// A sparse core's input buffer and selector: x_o[o][t] is the input that index_i[o][t] names in its block.
// The indices come one cycle after read_address_i, and x_o one cycle after them.
//
// A word holds whole blocks of SPAN inputs, which the TERMS terms of each output share out evenly, and a
// multiplexer picks from the block. With SCATTERED, for blocks too long for that, a word is one input: each term
// has its own copy of the buffer, and reads it at read_address_i plus its index. That takes one cycle more.
module gw_selector #(
  parameter int OUTPUTS = 2,
  parameter int TERMS = 4,
  parameter int BITS = 4,
  parameter int SPAN = 4,
  parameter int WORD = 8,
  parameter int DEPTH = 8,
  parameter bit SCATTERED = 0,
  parameter bit BLOCK = 0,
  localparam int ADDRESS_BITS = $clog2(DEPTH),
  localparam int INDEX_BITS = $clog2(SPAN)
) (
  input logic clk,
  input logic write_i,
  input logic [ADDRESS_BITS-1:0] write_address_i,
  input logic [WORD*BITS-1:0] write_data_i,
  input logic [ADDRESS_BITS-1:0] read_address_i,
  input logic [OUTPUTS-1:0][TERMS-1:0][INDEX_BITS-1:0] index_i,
  output logic [OUTPUTS-1:0][TERMS-1:0][BITS-1:0] x_o
);
  if (SCATTERED ? WORD != 1 : WORD % SPAN != 0 || TERMS % (WORD / SPAN) != 0) begin : g_bad_word
    $error("gw_selector: WORD must be whole blocks that divide TERMS, or 1 with SCATTERED");
  end else if (SCATTERED) begin : g_scattered
    logic [ADDRESS_BITS-1:0] block_q;

    always_ff @(posedge clk) block_q <= read_address_i;

    for (genvar o = 0; o < OUTPUTS; o++) begin : g_output
      for (genvar t = 0; t < TERMS; t++) begin : g_term
        logic [BITS-1:0] x;

        gw_ram #(
          .WIDTH(BITS),
          .DEPTH(DEPTH),
          .BLOCK(BLOCK)
        ) u_inputs (
          .clk,
          .write_i,
          .write_address_i,
          .write_data_i,
          .read_i(1'b1),
          .read_address_i(block_q + ADDRESS_BITS'(index_i[o][t])),
          .read_data_o(x)
        );
        always_ff @(posedge clk) x_o[o][t] <= x;
      end
    end
  end else begin : g_shared
    localparam int BLOCKS = WORD / SPAN;
    logic [BLOCKS-1:0][SPAN*BITS-1:0] word;

    gw_ram #(
      .WIDTH(WORD * BITS),
      .DEPTH(DEPTH),
      .BLOCK(BLOCK)
    ) u_inputs (
      .clk,
      .write_i,
      .write_address_i,
      .write_data_i,
      .read_i(1'b1),
      .read_address_i,
      .read_data_o(word)
    );

    for (genvar t = 0; t < TERMS; t++) begin : g_term
      logic [BITS-1:0] inputs[2**INDEX_BITS];

      always_comb for (int i = 0; i < 2 ** INDEX_BITS; i++) inputs[i] = word[t/(TERMS/BLOCKS)][i%SPAN*BITS+:BITS];
      always_ff @(posedge clk) for (int o = 0; o < OUTPUTS; o++) x_o[o][t] <= inputs[index_i[o][t]];
    end
  end
endmodule
