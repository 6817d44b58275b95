// SPDX-License-Identifier: Apache-2.0
// Moves all weights between the cache's chain and external memory, a 32-bit word each from base_i on.
// A pulse on load_i or store_i starts a move, whose first word comes at least two cycles later. moved_o pulses
// at its end, for a store once the memory has acknowledged it.
module gw_trainer_spill #(
  parameter int WEIGHTS = 49,
  parameter int BITS = 21
) (
  input logic clk,
  input logic rst_n,
  input logic load_i,
  input logic store_i,
  input logic [31:0] base_i,
  output logic moved_o,
  output logic error_o,
  output logic shift_o,
  output logic signed [BITS-1:0] weight_o,
  input logic signed [BITS-1:0] head_weight_i,

  output logic [31:0] m_axi_araddr,
  output logic [7:0] m_axi_arlen,
  output logic [2:0] m_axi_arsize,
  output logic [1:0] m_axi_arburst,
  output logic m_axi_arvalid,
  input logic m_axi_arready,
  input logic [31:0] m_axi_rdata,
  input logic [1:0] m_axi_rresp,
  input logic m_axi_rlast,
  input logic m_axi_rvalid,
  output logic m_axi_rready,
  output logic [31:0] m_axi_awaddr,
  output logic [7:0] m_axi_awlen,
  output logic [2:0] m_axi_awsize,
  output logic [1:0] m_axi_awburst,
  output logic m_axi_awvalid,
  input logic m_axi_awready,
  output logic [31:0] m_axi_wdata,
  output logic [3:0] m_axi_wstrb,
  output logic m_axi_wlast,
  output logic m_axi_wvalid,
  input logic m_axi_wready,
  input logic [1:0] m_axi_bresp,
  input logic m_axi_bvalid,
  output logic m_axi_bready
);
  logic loaded, last, sent, stored, read_error, write_error;
  logic [31:0] word;
  logic [3:0] unused;  // both are idle whenever a move starts, and no tag is needed

  gw_axi_reader #(
    .DATA_BITS(32),
    .OUTSTANDING(2)
  ) u_reader (
    .cmd_valid_i(load_i),
    .cmd_ready_o(unused[0]),
    .cmd_address_i(base_i),
    .cmd_words_i(16'(WEIGHTS)),
    .cmd_tag_i(1'b0),
    .valid_o(loaded),
    .ready_i(1'b1),
    .data_o(word),
    .tag_o(unused[1]),
    .last_o(last),
    .error_o(read_error),
    .*
  );
  gw_axi_writer #(
    .DATA_BITS(32),
    .OUTSTANDING(2)
  ) u_writer (
    .cmd_valid_i(store_i),
    .cmd_ready_o(unused[2]),
    .cmd_address_i(base_i),
    .cmd_words_i(16'(WEIGHTS)),
    .cmd_tag_i(1'b0),
    .valid_i(1'b1),
    .ready_o(sent),
    .data_i(32'(head_weight_i)),
    .done_o(stored),
    .done_tag_o(unused[3]),
    .error_o(write_error),
    .*
  );
  gw_trainer_saturate #(
    .IN_BITS(32),
    .OUT_BITS(BITS)
  ) u_word (
    .x_i(word),
    .y_o(weight_o)
  );

  assign shift_o = loaded || sent;
  assign moved_o = loaded && last || stored;
  assign error_o = read_error || write_error;
endmodule
