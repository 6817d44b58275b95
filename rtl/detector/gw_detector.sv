// SPDX-License-Identifier: Apache-2.0
// The sparse spiking detector: events in (see gw_detector_binner), the head's 16-bit sums out.
// Each cycle, one non-zero weight goes to all lanes, and those with a spike under it add it. The next window is
// binned as soon as the first layer is done. A frame's beats run over output channel, cell row within a patch,
// lane row and lane column, the last fastest. Hold rst_n low for at least 16 cycles.
module gw_detector
  import gw_detector_pkg::*;
(
  input logic clk,
  input logic rst_n,

  input logic [63:0] s_axis_tdata,
  input logic s_axis_tvalid,
  output logic s_axis_tready,

  output logic [63:0] m_axis_tdata,
  output logic m_axis_tlast,
  output logic m_axis_tvalid,
  input logic m_axis_tready,

  input logic [4:0] s_axil_awaddr,
  input logic s_axil_awvalid,
  output logic s_axil_awready,
  input logic [31:0] s_axil_wdata,
  input logic [3:0] s_axil_wstrb,
  input logic s_axil_wvalid,
  output logic s_axil_wready,
  output logic [1:0] s_axil_bresp,
  output logic s_axil_bvalid,
  input logic s_axil_bready,
  input logic [4:0] s_axil_araddr,
  input logic s_axil_arvalid,
  output logic s_axil_arready,
  output logic [31:0] s_axil_rdata,
  output logic [1:0] s_axil_rresp,
  output logic s_axil_rvalid,
  input logic s_axil_rready,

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
  // From gw_detector_skip's work to the spikes that it asks for, and from there until the lanes' are stored.
  localparam int FETCH_CYCLES = 7, COMMAND_CYCLES = 2, STORE_CYCLES = 8;

  logic write, start, loaded, refused, outside, full, unneeded, drained, idle, begins, first;
  logic offered, taken, busy, add, store;
  logic [2:0] write_address, read_address;
  logic [31:0] write_data, read_data, image_address;
  logic [FETCH_CYCLES+STORE_CYCLES-1:0] under_way_q;
  logic [FRAME_ADDRESS_BITS-1:0] frame_address;
  logic [LANES-1:0] frame_data, spikes_in, spikes_out;
  logic [MASK_BITS-1:0] mask;
  logic [COUNT_BITS-1:0] additions;
  logic [5:0] tap;
  load_t load;
  shape_t shape;
  map_t map;
  work_t item, work;
  command_t early_command, command;

  gw_axil_bus #(
    .ADDRESS_BITS(gw_detector_registers_pkg::REG_ADDRESS_BITS)
  ) u_bus (
    .write_o(write),
    .write_address_o(write_address),
    .write_data_o(write_data),
    .read_address_o(read_address),
    .read_data_i(read_data),
    .*
  );
  gw_detector_registers u_registers (
    .clk,
    .rst_n,
    .write_i(write),
    .write_address_i(write_address),
    .write_data_i(write_data),
    .read_address_i(read_address),
    .read_data_o(read_data),
    .start_o(start),
    .address_o(image_address),
    .loaded_i(loaded),
    .refused_i(refused),
    .frame_i(m_axis_tvalid && m_axis_tready && m_axis_tlast),
    .outside_i(outside),
    .weight_i(add),
    .additions_i(additions)
  );
  gw_detector_loader u_loader (
    .start_i(start),
    .address_i(image_address),
    .load_o(load),
    .done_o(loaded),
    .refused_o(refused),
    .*
  );

  gw_detector_binner u_binner (
    .clk,
    .rst_n,
    .load_i(load),
    .loaded_i(loaded),
    .s_data_i(s_axis_tdata),
    .s_valid_i(s_axis_tvalid),
    .s_ready_o(s_axis_tready),
    .outside_o(outside),
    .full_o(full),
    .release_i(unneeded),
    .address_i(frame_address),
    .data_o(frame_data)
  );

  always_ff @(posedge clk) under_way_q <= $bits(under_way_q)'({under_way_q, busy});

  gw_detector_walk u_walk (
    .clk,
    .rst_n,
    .load_i(load),
    .frame_i(full),
    .release_o(unneeded),
    .drained_i(drained),
    .settled_i(!offered && !busy && under_way_q == '0),
    .idle_o(idle),
    .begins_o(begins),
    .first_o(first),
    .shape_o(shape),
    .map_o(map),
    .m_valid_o(offered),
    .m_ready_i(taken),
    .m_work_o(item),
    .m_mask_o(mask)
  );
  gw_detector_skip u_skip (
    .clk,
    .rst_n,
    .load_i(load),
    .idle_i(idle),
    .s_valid_i(offered),
    .s_ready_o(taken),
    .s_work_i(item),
    .s_mask_i(mask),
    .busy_o(busy),
    .add_o(add),
    .tap_o(tap),
    .work_o(work),
    .command_o(early_command)
  );
  gw_delay #(
    .WIDTH($bits(command_t)),
    .CYCLES(FETCH_CYCLES - COMMAND_CYCLES)
  ) u_command (
    .clk,
    .rst_n,
    .data_i(early_command),
    .data_o(command)
  );
  gw_detector_spikes u_spikes (
    .clk,
    .begins_i(begins),
    .first_i(first),
    .shape_i(shape),
    .map_i(map),
    .add_i(add),
    .tap_i(tap),
    .work_i(work),
    .spikes_o(spikes_in),
    .frame_address_o(frame_address),
    .frame_data_i(frame_data),
    .store_i(store),
    .store_data_i(spikes_out)
  );
  gw_detector_array u_array (
    .clk,
    .rst_n,
    .shape_i(shape),
    .command_i(command),
    .spikes_i(spikes_in),
    .store_o(store),
    .spikes_o(spikes_out),
    .additions_o(additions),
    .drained_o(drained),
    .m_data_o(m_axis_tdata),
    .m_last_o(m_axis_tlast),
    .m_valid_o(m_axis_tvalid),
    .m_ready_i(m_axis_tready)
  );
endmodule
