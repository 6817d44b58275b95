// SPDX-License-Identifier: Apache-2.0
// A neuron unit alone, as a design. An AXI-Lite write to byte address 4 A loads word A, and any read gives
// the fault flag. s_axis carries {fresh, neuron, input} and m_axis {spike, neuron, potential}.
module gw_riscv_stream #(
  parameter int CODE_WORDS = 1024,
  parameter int DATA_WORDS = 2048
) (
  input logic clk,
  input logic rst_n,

  input logic [48:0] s_axis_tdata,
  input logic s_axis_tvalid,
  output logic s_axis_tready,
  output logic [48:0] m_axis_tdata,
  output logic m_axis_tvalid,
  input logic m_axis_tready,

  input logic [17:0] s_axil_awaddr,
  s_axil_araddr,
  input logic [31:0] s_axil_wdata,
  input logic [3:0] s_axil_wstrb,
  input logic s_axil_awvalid,
  s_axil_wvalid,
  s_axil_bready,
  s_axil_arvalid,
  s_axil_rready,
  output logic s_axil_awready,
  s_axil_wready,
  s_axil_bvalid,
  s_axil_arready,
  s_axil_rvalid,
  output logic [1:0] s_axil_bresp,
  s_axil_rresp,
  output logic [31:0] s_axil_rdata
);
  logic load, fault;
  logic [15:0] load_address, unused_read_address;
  logic [31:0] load_data;

  gw_axil_bus #(
    .ADDRESS_BITS(18)
  ) u_bus (
    .*,
    .write_o(load),
    .write_address_o(load_address),
    .write_data_o(load_data),
    .read_address_o(unused_read_address),
    .read_data_i(32'(fault))
  );

  gw_riscv_neuron #(
    .CODE_WORDS(CODE_WORDS),
    .DATA_WORDS(DATA_WORDS)
  ) u_unit (
    .clk,
    .rst_n,
    .load_i(load),
    .load_address_i(load_address),
    .load_data_i(load_data),
    .s_valid_i(s_axis_tvalid),
    .s_ready_o(s_axis_tready),
    .s_input_i(s_axis_tdata[31:0]),
    .s_neuron_i(s_axis_tdata[47:32]),
    .s_fresh_i(s_axis_tdata[48]),
    .m_valid_o(m_axis_tvalid),
    .m_ready_i(m_axis_tready),
    .m_potential_o(m_axis_tdata[31:0]),
    .m_neuron_o(m_axis_tdata[47:32]),
    .m_spike_o(m_axis_tdata[48]),
    .fault_o(fault)
  );
endmodule
