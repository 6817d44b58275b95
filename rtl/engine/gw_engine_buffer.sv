// SPDX-License-Identifier: Apache-2.0
// The activations on chip: four banks of 2,048 words. The compute pipeline reads a word and writes a slice on
// any cycle. The DMA waits while it would write a bank that is being written, or read one that is being read.
// word_o and store_data_o follow their addresses by two cycles; word_o is all `pad_i` for a tap outside the map.
module gw_engine_buffer
  import gw_engine_pkg::*;
(
  input logic clk,

  input logic read_i,
  input logic [12:0] source_i,
  input logic [7:0] pad_i,
  output word_t word_o,

  input logic write_i,
  // verilator lint_off UNUSEDSIGNAL
  input logic [15:0] target_i,
  // verilator lint_on UNUSEDSIGNAL
  input slice_t slice_i,

  input logic s_load_valid_i,
  output logic s_load_ready_o,
  input logic [12:0] s_load_place_i,
  input word_t s_load_word_i,

  output logic store_ready_o,
  input logic [12:0] store_place_i,
  input logic [1:0] store_beat_i,
  output logic [63:0] store_data_o
);
  logic [12:0] target;
  slice_t [SLICES-1:0] loaded;
  slice_t [SLICES-1:0] stored[4];
  logic [3:0][63:0] beats;
  logic [1:0] source_bank_q, store_bank_q, store_beat_q;
  logic read_q;

  assign target = target_i[SLICE_BITS+:13];
  assign loaded = s_load_word_i;
  assign s_load_ready_o = !write_i || target[12:11] != s_load_place_i[12:11];
  assign store_ready_o = !read_i || source_i[12:11] != store_place_i[12:11];

  for (genvar bank = 0; bank < 4; bank++) begin : g_bank
    logic writing, loading, reading;
    assign writing = write_i && target[12:11] == bank;
    assign loading = s_load_valid_i && s_load_place_i[12:11] == bank;
    assign reading = read_i && source_i[12:11] == bank;

    for (genvar slice = 0; slice < SLICES; slice++) begin : g_slice
      gw_engine_ram #(
        .WIDTH(LANES * 8),
        .DEPTH(2048)
      ) u_ram (
        .clk,
        .write_i(writing ? target_i[SLICE_BITS-1:0] == slice : loading),
        .write_address_i(writing ? target[10:0] : s_load_place_i[10:0]),
        .write_data_i(writing ? slice_i : loaded[slice]),
        .read_address_i(reading ? source_i[10:0] : store_place_i[10:0]),
        .read_data_o(stored[bank][slice])
      );
    end
  end

  assign beats = stored[store_bank_q];

  always_ff @(posedge clk) begin
    read_q <= read_i;
    source_bank_q <= source_i[12:11];
    store_bank_q <= store_place_i[12:11];
    store_beat_q <= store_beat_i;
    word_o <= read_q ? stored[source_bank_q] : {TERMS{pad_i}};
    store_data_o <= beats[store_beat_q];
  end
endmodule
