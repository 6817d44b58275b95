// SPDX-License-Identifier: Apache-2.0
// The spiking chip: 4 * COLUMNS * ROWS cores and a manager on the mesh-tree network, in one clock.
// The host sends whole packets and receives their {kind, payload}; see gw_snn_manager and gw_snn_pkg.
// Core c has a RISC-V neuron unit if bit c of RISCV is set. tick_o and sent_o are for watching:
// the start of each time step, and each core's packets as they leave.
module gw_snn_chip
  import gw_snn_pkg::*;
#(
  parameter int COLUMNS = 1,
  parameter int ROWS = 1,
  parameter int NEURONS = 64,
  parameter int AXONS = 64,
  parameter int SYNAPSES = 64,
  parameter int WORDS = 64,
  localparam int CORES = 4 * COLUMNS * ROWS,
  parameter logic [CORES-1:0] RISCV = '0,
  localparam int PACKET_BITS = gw_noc_pkg::packet_bits(CORES, PAYLOAD_BITS),
  localparam int BODY_BITS = gw_noc_pkg::KIND_BITS + PAYLOAD_BITS
) (
  input logic clk,
  input logic rst_n,
  input logic [PACKET_BITS-1:0] s_axis_tdata,
  input logic s_axis_tvalid,
  output logic s_axis_tready,
  output logic [BODY_BITS-1:0] m_axis_tdata,
  output logic m_axis_tlast,
  output logic m_axis_tvalid,
  input logic m_axis_tready,
  output logic tick_o,
  output logic [CORES-1:0] sent_o,
  output logic [BODY_BITS-1:0] sent_body_o[CORES]
);
  logic [PACKET_BITS-1:0] injected[CORES+1], ejected[CORES+1];
  logic [CORES:0] inject_valid, inject_ready, eject_valid, eject_ready;
  logic [CORES-1:0] busy, running, fault, enable;
  logic idle;

  assign injected[CORES] = s_axis_tdata;
  assign sent_o = inject_valid[CORES-1:0] & inject_ready[CORES-1:0];

  // verilator lint_off PINCONNECTEMPTY
  gw_noc #(
    .COLUMNS(COLUMNS),
    .ROWS(ROWS),
    .PAYLOAD_BITS(PAYLOAD_BITS)
  ) u_network (
    .clk,
    .rst_n,
    .router_clk_i('0),
    .s_packet_i(injected),
    .s_valid_i(inject_valid),
    .s_ready_o(inject_ready),
    .m_packet_o(ejected),
    .m_valid_o(eject_valid),
    .m_ready_i(eject_ready),
    .counter_index_i('0),
    .counter_o(),
    .idle_o(idle)
  );
  // verilator lint_on PINCONNECTEMPTY

  gw_snn_manager #(
    .CORES(CORES)
  ) u_manager (
    .clk,
    .rst_n,
    .s_packet_i(s_axis_tdata),
    .s_valid_i(s_axis_tvalid),
    .s_ready_o(s_axis_tready),
    .m_body_o(m_axis_tdata),
    .m_last_o(m_axis_tlast),
    .m_valid_o(m_axis_tvalid),
    .m_ready_i(m_axis_tready),
    .m_inject_valid_o(inject_valid[CORES]),
    .m_inject_ready_i(inject_ready[CORES]),
    .s_eject_body_i(ejected[CORES][BODY_BITS-1:0]),
    .s_eject_valid_i(eject_valid[CORES]),
    .s_eject_ready_o(eject_ready[CORES]),
    .network_idle_i(idle),
    .called_i(eject_valid[CORES-1:0]),
    .busy_i(busy),
    .running_i(running),
    .fault_i(fault),
    .enable_o(enable),
    .tick_o
  );

  for (genvar core = 0; core < CORES; core++) begin : g_core
    gw_snn_core #(
      .CORES(CORES),
      .NEURONS(NEURONS),
      .AXONS(AXONS),
      .SYNAPSES(SYNAPSES),
      .WORDS(WORDS),
      .RISCV(RISCV[core])
    ) u_core (
      .clk,
      .rst_n,
      .enable_i(enable[core]),
      .tick_i(tick_o),
      .s_packet_i(ejected[core]),
      .s_valid_i(eject_valid[core]),
      .s_ready_o(eject_ready[core]),
      .m_packet_o(injected[core]),
      .m_valid_o(inject_valid[core]),
      .m_ready_i(inject_ready[core]),
      .running_o(running[core]),
      .busy_o(busy[core]),
      .fault_o(fault[core])
    );

    assign sent_body_o[core] = injected[core][BODY_BITS-1:0];
  end
endmodule
