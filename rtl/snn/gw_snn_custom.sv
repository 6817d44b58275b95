// SPDX-License-Identifier: Apache-2.0
// The RISC-V neuron unit as the engine sees it: one question at a time, and a pulse with each answer.
// It has no parameters, so that it can be synthesised apart: mapped with the core, the CPU's paths grow.
module gw_snn_custom
  import gw_snn_pkg::*;
(
  input logic clk,
  input logic rst_n,
  // verilator lint_off UNUSEDSIGNAL
  input write_t write_i,
  // verilator lint_on UNUSEDSIGNAL
  input logic s_valid_i,
  output logic s_ready_o,
  input logic [15:0] s_index_i,
  input sum_t s_current_i,
  input logic s_fresh_i,
  output logic answer_o,
  output logic spike_o,
  output logic fault_o
);
  logic answered;

  // verilator lint_off PINCONNECTEMPTY
  gw_riscv_neuron u_riscv (
    .clk,
    .rst_n,
    .load_i(write_i.valid && write_i.target == TO_RISCV),
    .load_address_i(write_i.address[15:0]),
    .load_data_i(write_i.word),
    .s_valid_i(s_valid_i),
    .s_ready_o(s_ready_o),
    .s_neuron_i(s_index_i),
    .s_input_i(32'(s_current_i)),
    .s_fresh_i(s_fresh_i),
    .m_valid_o(answered),
    .m_ready_i(1'b1),
    .m_neuron_o(),
    .m_spike_o(spike_o),
    .m_potential_o(),
    .fault_o
  );
  // verilator lint_on PINCONNECTEMPTY

  // A program that has trapped must not hang the chip: the host hears of the fault at the next mark.
  assign answer_o = answered || fault_o;
endmodule
