// SPDX-License-Identifier: Apache-2.0
// Ibex as a three-stage RV32IMC with its register file in LUT RAM, and no interrupts, debug or cache.
// It starts at address 0x80 when running_i rises, and traps to address 0.
// Every request is granted at once; its answer may come in any later cycle.
module gw_riscv_cpu (
  input logic clk,
  input logic running_i,

  output logic fetch_o,
  output logic [31:0] fetch_address_o,
  input logic fetched_i,
  input logic [31:0] instruction_i,
  input logic fetch_error_i,

  output logic access_o,
  output logic [31:0] address_o,
  output logic write_o,
  output logic [3:0] bytes_o,
  output logic [31:0] write_data_o,
  input logic answer_i,
  input logic [31:0] read_data_i,
  input logic access_error_i
);
  logic [4:0] first, second, destination;
  logic [31:0] first_value, second_value, result;
  logic commit;

  // Outputs of the features that are left out.
  logic [1:0] unused_dummies;
  logic [ibex_pkg::IC_NUM_WAYS-1:0] unused_tag_request, unused_line_request;
  logic [ibex_pkg::IC_INDEX_W-1:0] unused_tag_address, unused_line_address;
  logic [ibex_pkg::IC_TAG_SIZE-1:0] unused_tag;
  logic [ibex_pkg::IC_LINE_SIZE-1:0] unused_line;
  logic [8:0] unused_flags;
  ibex_pkg::crash_dump_t unused_crash_dump;
  ibex_pkg::ibex_mubi_t unused_busy;

  // A branch target ALU would save a cycle on a taken branch, but is too slow for 100 MHz.
  ibex_core #(
    .RV32M(ibex_pkg::RV32MFast),
    .WritebackStage(1'b1),
    .BranchTargetALU(1'b0)
  ) u_ibex_core (
    .clk_i(clk),
    .rst_ni(running_i),
    .hart_id_i('0),
    .boot_addr_i('0),
    .fetch_enable_i(ibex_pkg::IbexMuBiOn),

    .instr_req_o(fetch_o),
    .instr_gnt_i(1'b1),
    .instr_addr_o(fetch_address_o),
    .instr_rvalid_i(fetched_i),
    .instr_rdata_i(instruction_i),
    .instr_err_i(fetch_error_i),

    .data_req_o(access_o),
    .data_gnt_i(1'b1),
    .data_addr_o(address_o),
    .data_we_o(write_o),
    .data_be_o(bytes_o),
    .data_wdata_o(write_data_o),
    .data_rvalid_i(answer_i),
    .data_rdata_i(read_data_i),
    .data_err_i(access_error_i),

    .rf_raddr_a_o(first),
    .rf_raddr_b_o(second),
    .rf_rdata_a_ecc_i(first_value),
    .rf_rdata_b_ecc_i(second_value),
    .rf_waddr_wb_o(destination),
    .rf_wdata_wb_ecc_o(result),
    .rf_we_wb_o(commit),

    .irq_software_i(1'b0),
    .irq_timer_i(1'b0),
    .irq_external_i(1'b0),
    .irq_fast_i('0),
    .irq_nm_i(1'b0),
    .debug_req_i(1'b0),
    .ic_tag_rdata_i('{default: '0}),
    .ic_data_rdata_i('{default: '0}),
    .ic_scr_key_valid_i(1'b0),

    .dummy_instr_id_o(unused_dummies[0]),
    .dummy_instr_wb_o(unused_dummies[1]),
    .ic_tag_req_o(unused_tag_request),
    .ic_tag_addr_o(unused_tag_address),
    .ic_tag_wdata_o(unused_tag),
    .ic_data_req_o(unused_line_request),
    .ic_data_addr_o(unused_line_address),
    .ic_data_wdata_o(unused_line),
    .ic_tag_write_o(unused_flags[0]),
    .ic_data_write_o(unused_flags[1]),
    .ic_scr_key_req_o(unused_flags[2]),
    .irq_pending_o(unused_flags[3]),
    .double_fault_seen_o(unused_flags[4]),
    .alert_minor_o(unused_flags[5]),
    .alert_major_internal_o(unused_flags[6]),
    .alert_major_bus_o(unused_flags[7]),
    .crash_dump_o(unused_crash_dump),
    .core_busy_o(unused_busy)
  );

  ibex_register_file_fpga u_registers (
    .clk_i(clk),
    .rst_ni(running_i),
    .test_en_i(1'b0),
    .dummy_instr_id_i(1'b0),
    .dummy_instr_wb_i(1'b0),
    .raddr_a_i(first),
    .raddr_b_i(second),
    .rdata_a_o(first_value),
    .rdata_b_o(second_value),
    .waddr_a_i(destination),
    .wdata_a_i(result),
    .we_a_i(commit),
    .err_o(unused_flags[8])
  );
endmodule
