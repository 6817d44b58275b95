// SPDX-License-Identifier: Apache-2.0
// The chip's manager: the host's port, the barrier between time steps, and each core's clock enable.
// The host's packets pass into the network, except DO_MARK and DO_TICK. Those wait until no core and no
// router has work, and are then answered by a beat with m_last_o and the payload {fault, enabled core cycles}.
// A core is enabled the cycle after a packet reaches it, and for a tick if it runs a program.
module gw_snn_manager
  import gw_snn_pkg::*;
#(
  parameter int CORES = 4,
  localparam int PACKET_BITS = gw_noc_pkg::packet_bits(CORES, PAYLOAD_BITS),
  localparam int BODY_BITS = gw_noc_pkg::KIND_BITS + PAYLOAD_BITS
) (
  input logic clk,
  input logic rst_n,
  // The host.
  // verilator lint_off UNUSEDSIGNAL
  input logic [PACKET_BITS-1:0] s_packet_i,
  // verilator lint_on UNUSEDSIGNAL
  input logic s_valid_i,
  output logic s_ready_o,
  output logic [BODY_BITS-1:0] m_body_o,
  output logic m_last_o,
  output logic m_valid_o,
  input logic m_ready_i,
  // The network's port for the host.
  output logic m_inject_valid_o,
  input logic m_inject_ready_i,
  input logic [BODY_BITS-1:0] s_eject_body_i,
  input logic s_eject_valid_i,
  output logic s_eject_ready_o,
  input logic network_idle_i,
  // The cores.
  input logic [CORES-1:0] called_i,
  input logic [CORES-1:0] busy_i,
  input logic [CORES-1:0] running_i,
  input logic [CORES-1:0] fault_i,
  output logic [CORES-1:0] enable_o,
  output logic tick_o
);
  // Cycles of calm that prove quiet: work takes this long to show in busy_q, or to pass to the network's flag.
  localparam int SETTLE = 3;

  target_t target;
  logic [SETTLE-1:0] calm_q;
  logic [$clog2(CORES+1)-1:0] awake_q;
  logic [PAYLOAD_BITS-2:0] cycles_q;
  logic [PAYLOAD_BITS-1:0] report_q;
  logic command, quiet, mark, tick, busy_q;

  assign target = target_t'(s_packet_i[32+:$bits(target_t)]);
  assign command = s_packet_i[PAYLOAD_BITS+:gw_noc_pkg::KIND_BITS] != gw_noc_pkg::KIND_SPIKE
                && (target == DO_MARK || target == DO_TICK);
  assign quiet = &calm_q && !m_last_o;
  assign mark = s_valid_i && command && quiet;
  assign tick = mark && target == DO_TICK;

  assign m_inject_valid_o = s_valid_i && !command;
  assign s_ready_o = command ? quiet : m_inject_ready_i;
  assign s_eject_ready_o = m_ready_i && !m_last_o;
  assign m_valid_o = m_last_o || s_eject_valid_i;
  assign m_body_o = m_last_o ? {gw_noc_pkg::KIND_REPLY, report_q} : s_eject_body_i;

  always_ff @(posedge clk) begin
    busy_q <= |busy_i || !network_idle_i;
    calm_q <= busy_q || (s_valid_i && s_ready_o) ? '0 : {calm_q[SETTLE-2:0], 1'b1};
    tick_o <= tick;
    enable_o <= called_i | busy_i | (tick || tick_o ? running_i : '0);
    awake_q <= $bits(awake_q)'($countones(enable_o));
    cycles_q <= cycles_q + $bits(cycles_q)'(awake_q);
    m_last_o <= mark || (m_last_o && !m_ready_i);
    if (mark) report_q <= {|fault_i, cycles_q};
    if (!rst_n) begin
      calm_q <= '0;
      tick_o <= '0;
      enable_o <= '0;
      awake_q <= '0;
      cycles_q <= '0;
      m_last_o <= '0;
    end
  end
endmodule
