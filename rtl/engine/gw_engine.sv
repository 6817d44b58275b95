// SPDX-License-Identifier: Apache-2.0
// An instruction-driven engine for int8 networks whose program, weights and frames lie in DRAM.
// Port 0 fetches instructions and stores activations, port 1 loads them, and ports 2 and 3 bring weights.
// irq_o rises when a program ends, for any reason. retired_o pulses as each CONV ends, at cycles_o.
module gw_engine
  import gw_engine_pkg::*;
(
  input logic clk,
  input logic rst_n,

  input logic write_i,
  input logic [3:0] write_address_i,
  input logic [31:0] write_data_i,
  input logic [3:0] read_address_i,
  output logic [31:0] read_data_o,
  output logic irq_o,
  output logic retired_o,
  output logic [31:0] cycles_o,

  output read_request_t [3:0] read_requests_o,
  input read_reply_t [3:0] read_replies_i,
  output write_request_t write_request_o,
  input write_reply_t write_reply_i
);
  if (LANES != 4 && LANES != 8 && LANES != 16) begin : g_bad_lanes
    $error("gw_engine: LANES must be 4, 8 or 16");
  end

  logic start, halt, done, bad, stepping;
  logic [2:0][28:0] bases;
  logic [17:0] index;
  logic [UNITS-1:0] starts, busy, dones;
  logic [3:0] errors, reading;
  conv_t conv;
  transfer_t [3:1] transfers;

  logic read, write, load_valid, load_ready, store_ready;
  logic [12:0] source, load_place, store_place;
  logic [15:0] target;
  logic [8:0] tile_address;
  logic [1:0] store_beat;
  logic [63:0] store_data;
  word_t word, load_word;
  tile_t tile;
  slice_t slice;

  always_comb for (int p = 0; p < 4; p++) reading[p] = read_replies_i[p].rvalid && read_requests_o[p].rready;
  assign retired_o = dones[CONV];

  gw_engine_registers u_registers (
    .clk,
    .rst_n,
    .write_i,
    .write_address_i,
    .write_data_i,
    .read_address_i,
    .read_data_o,
    .irq_o,
    .cycles_o,
    .start_o(start),
    .halt_o(halt),
    .bases_o(bases),
    .done_i(done),
    .bad_i(bad),
    .error_i(|errors),
    .index_i(index),
    .busy_i(busy),
    .stepping_i(stepping),
    .reading_i(reading),
    .writing_i(write_request_o.wvalid && write_reply_i.wready)
  );
  gw_engine_decoder u_decoder (
    .clk,
    .rst_n,
    .start_i(start),
    .halt_i(halt),
    .bases_i(bases),
    .done_o(done),
    .bad_o(bad),
    .error_o(errors[0]),
    .index_o(index),
    .start_o(starts),
    .busy_o(busy),
    .done_i(dones),
    .conv_o(conv),
    .transfers_o(transfers),
    .request_o(read_requests_o[0]),
    .reply_i(read_replies_i[0])
  );
  gw_engine_conv u_conv (
    .clk,
    .rst_n,
    .start_i(starts[CONV]),
    .conv_i(conv),
    .done_o(dones[CONV]),
    .stepping_o(stepping),
    .read_o(read),
    .source_o(source),
    .word_i(word),
    .tile_o(tile_address),
    .tile_i(tile),
    .write_o(write),
    .target_o(target),
    .slice_o(slice)
  );
  gw_engine_weights u_weights (
    .clk,
    .rst_n,
    .start_i(starts[WEIGHTS]),
    .transfer_i(transfers[WEIGHTS]),
    .done_o(dones[WEIGHTS]),
    .error_o(errors[1]),
    .tile_i(tile_address),
    .tile_o(tile),
    .request_o(read_requests_o[3:2]),
    .reply_i(read_replies_i[3:2])
  );
  gw_engine_load u_load (
    .clk,
    .rst_n,
    .start_i(starts[LOAD]),
    .transfer_i(transfers[LOAD]),
    .done_o(dones[LOAD]),
    .error_o(errors[2]),
    .m_valid_o(load_valid),
    .m_ready_i(load_ready),
    .m_place_o(load_place),
    .m_word_o(load_word),
    .request_o(read_requests_o[1]),
    .reply_i(read_replies_i[1])
  );
  gw_engine_store u_store (
    .clk,
    .rst_n,
    .start_i(starts[STORE]),
    .transfer_i(transfers[STORE]),
    .done_o(dones[STORE]),
    .error_o(errors[3]),
    .grant_i(store_ready),
    .place_o(store_place),
    .beat_o(store_beat),
    .data_i(store_data),
    .request_o(write_request_o),
    .reply_i(write_reply_i)
  );
  gw_engine_buffer u_buffer (
    .clk,
    .read_i(read),
    .source_i(source),
    .pad_i(conv.pad),
    .word_o(word),
    .write_i(write),
    .target_i(target),
    .slice_i(slice),
    .s_load_valid_i(load_valid),
    .s_load_ready_o(load_ready),
    .s_load_place_i(load_place),
    .s_load_word_i(load_word),
    .store_ready_o(store_ready),
    .store_place_i(store_place),
    .store_beat_i(store_beat),
    .store_data_o(store_data)
  );
endmodule
