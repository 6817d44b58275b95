// SPDX-License-Identifier: Apache-2.0
// Reads a network's image from DRAM, once after reset, and hands each word to the memory that keeps it.
// Every section has the length of its memory. done_o stays high after the last word; refused_o stays high if
// the DRAM answered with an error, and done_o then stays low.
module gw_detector_loader
  import gw_detector_config_pkg::*;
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
  localparam int WORDS = 1 + 2 * LAYERS + NEURONS + MASK_WORDS + VALUE_WORDS;

  logic started_q, ended_q, ready, valid, last, error, unused_tag;
  logic [63:0] data;
  logic [19:0] index_q, last_index;
  section_t section_q;

  gw_axi_reader #(
    .LENGTH_BITS(22),
    .OUTSTANDING(2)
  ) u_reader (
    .cmd_valid_i(start_i && !started_q),
    .cmd_ready_o(ready),
    .cmd_address_i(address_i),
    .cmd_words_i(22'(WORDS)),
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
      TIMING: last_index = '0;
      SHAPES, MAPS: last_index = 20'(LAYERS - 1);
      CONSTANTS: last_index = 20'(NEURONS - 1);
      MASKS: last_index = 20'(MASK_WORDS - 1);
      default: last_index = '1;
    endcase
  end

  always_ff @(posedge clk) begin
    load_o <= '{valid: valid, section: section_q, index: index_q, data: data};
    if (start_i && ready) started_q <= 1'b1;
    if (valid) begin
      index_q <= index_q == last_index ? '0 : index_q + 1'b1;
      if (index_q == last_index) section_q <= section_t'(section_q + 1'b1);
      ended_q <= last;
    end
    if (error) refused_o <= 1'b1;
    done_o <= ended_q && !refused_o;
    if (!rst_n) begin
      started_q <= '0;
      ended_q <= '0;
      done_o <= '0;
      refused_o <= '0;
      index_q <= '0;
      load_o.valid <= '0;
      section_q <= TIMING;
    end
  end
endmodule
