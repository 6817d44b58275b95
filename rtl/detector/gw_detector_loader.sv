// SPDX-License-Identifier: Apache-2.0
// Reads a network's image from DRAM, once after reset, and hands each word to the memory that keeps it.
// Every section has the length of its memory. done_o stays high after the last word; refused_o stays high if
// the DRAM answered with an error, and done_o then stays low.
module gw_detector_loader
  import gw_detector_pkg::*;
(
  input logic clk,
  input logic rst_n,

  input logic start_i,
  input logic [31:0] address_i,
  output load_t load_o,
  output logic done_o,
  output logic refused_o,

  output logic [31:0] m_axi_araddr,
  output logic [7:0] m_axi_arlen,
  output logic [2:0] m_axi_arsize,
  output logic [1:0] m_axi_arburst,
  output logic m_axi_arvalid,
  input logic m_axi_arready,
  input logic [63:0] m_axi_rdata,
  input logic [1:0] m_axi_rresp,
  input logic m_axi_rlast,
  input logic m_axi_rvalid,
  output logic m_axi_rready
);
  localparam int Words = 1 + 2 * Layers + Neurons + MaskWords + ValueWords;

  logic started_q, ended_q, ready, valid, last, error, unused_tag;
  logic [63:0] data;
  logic [19:0] index_q, last_index;
  section_e section_q;

  gw_axi_reader #(
    .LENGTH_BITS(22),
    .OUTSTANDING(2)
  ) u_reader (
    .cmd_valid_i(start_i && !started_q),
    .cmd_ready_o(ready),
    .cmd_address_i(address_i),
    .cmd_words_i(22'(Words)),
    .cmd_tag_i(1'b0),
    .valid_o(valid),
    .ready_i(1'b1),
    .data_o(data),
    .tag_o(unused_tag),
    .last_o(last),
    .error_o(error),
    .*
  );

  always_comb begin
    case (section_q)
      Timing: last_index = '0;
      Shapes, Maps: last_index = 20'(Layers - 1);
      Constants: last_index = 20'(Neurons - 1);
      Masks: last_index = 20'(MaskWords - 1);
      default: last_index = '1;
    endcase
  end

  always_ff @(posedge clk) begin
    load_o <= '{valid, section_q, index_q, data};
    if (start_i && ready) started_q <= 1'b1;
    if (valid) begin
      index_q <= index_q == last_index ? '0 : index_q + 1'b1;
      if (index_q == last_index) section_q <= section_e'(section_q + 1'b1);
      ended_q <= last;
    end
    if (error) refused_o <= 1'b1;
    done_o <= ended_q && !refused_o;
    if (!rst_n) begin
      {started_q, ended_q, done_o, refused_o, index_q, load_o.valid} <= '0;
      section_q <= Timing;
    end
  end
endmodule
