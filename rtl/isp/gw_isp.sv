// SPDX-License-Identifier: Apache-2.0
// A time-of-flight image signal processor: phase frames in, a point (gw_isp_pkg::point_t) per pixel out.
//
//   s_axis_raw -> capture -> DRAM -> fetch -> gather -> demodulate -+-> measure -> flying -> smooth -> project
//   s_axis_iq  -----------------------------------------------------+
//
// Everything about the sensor is a register. A frame takes (width + 1) * (height + 1) cycles, or one for each
// raw beat if that is more, as long as the memory keeps up. docs/papers/isp.md describes the ports and registers.
module gw_isp
  import gw_isp_pkg::*;
(
  input logic clk,
  input logic rst_n,

  input logic [95:0] s_axis_raw_tdata,
  input logic s_axis_raw_tvalid,
  output logic s_axis_raw_tready,
  input logic s_axis_raw_tlast,

  input logic [231:0] s_axis_iq_tdata,
  input logic s_axis_iq_tvalid,
  output logic s_axis_iq_tready,
  input logic s_axis_iq_tlast,

  output logic [127:0] m_axis_tdata,
  output logic m_axis_tvalid,
  input logic m_axis_tready,
  output logic m_axis_tlast,

  input logic [17:0] s_axil_awaddr,
  input logic s_axil_awvalid,
  output logic s_axil_awready,
  input logic [31:0] s_axil_wdata,
  input logic [3:0] s_axil_wstrb,
  input logic s_axil_wvalid,
  output logic s_axil_wready,
  output logic [1:0] s_axil_bresp,
  output logic s_axil_bvalid,
  input logic s_axil_bready,
  input logic [17:0] s_axil_araddr,
  input logic s_axil_arvalid,
  output logic s_axil_arready,
  output logic [31:0] s_axil_rdata,
  output logic [1:0] s_axil_rresp,
  output logic s_axil_rvalid,
  input logic s_axil_rready,

  output logic [31:0] m_axi_w0_awaddr,
  m_axi_w1_awaddr,
  output logic [7:0] m_axi_w0_awlen,
  m_axi_w1_awlen,
  output logic [2:0] m_axi_w0_awsize,
  m_axi_w1_awsize,
  output logic [1:0] m_axi_w0_awburst,
  m_axi_w1_awburst,
  output logic m_axi_w0_awvalid,
  m_axi_w1_awvalid,
  input logic m_axi_w0_awready,
  m_axi_w1_awready,
  output logic [63:0] m_axi_w0_wdata,
  m_axi_w1_wdata,
  output logic [7:0] m_axi_w0_wstrb,
  m_axi_w1_wstrb,
  output logic m_axi_w0_wlast,
  m_axi_w1_wlast,
  output logic m_axi_w0_wvalid,
  m_axi_w1_wvalid,
  input logic m_axi_w0_wready,
  m_axi_w1_wready,
  input logic [1:0] m_axi_w0_bresp,
  m_axi_w1_bresp,
  input logic m_axi_w0_bvalid,
  m_axi_w1_bvalid,
  output logic m_axi_w0_bready,
  m_axi_w1_bready,

  output logic [31:0] m_axi_r0_araddr,
  m_axi_r1_araddr,
  output logic [7:0] m_axi_r0_arlen,
  m_axi_r1_arlen,
  output logic [2:0] m_axi_r0_arsize,
  m_axi_r1_arsize,
  output logic [1:0] m_axi_r0_arburst,
  m_axi_r1_arburst,
  output logic m_axi_r0_arvalid,
  m_axi_r1_arvalid,
  input logic m_axi_r0_arready,
  m_axi_r1_arready,
  input logic [63:0] m_axi_r0_rdata,
  m_axi_r1_rdata,
  input logic [1:0] m_axi_r0_rresp,
  m_axi_r1_rresp,
  input logic m_axi_r0_rlast,
  m_axi_r1_rlast,
  input logic m_axi_r0_rvalid,
  m_axi_r1_rvalid,
  output logic m_axi_r0_rready,
  m_axi_r1_rready
);
  logic write, cyclic_write, ray_write;
  logic [15:0] write_address, read_address;
  logic [31:0] write_data, read_data;
  gw_axil_bus #(
    .ADDRESS_BITS(gw_isp_registers_pkg::REG_ADDRESS_BITS)
  ) u_bus (
    .write_o(write),
    .write_address_o(write_address),
    .write_data_o(write_data),
    .read_address_o(read_address),
    .read_data_i(read_data),
    .*
  );

  logic enable, iq_input, four_phases, busy, rewind, raw_begins, iq_begins, framing_error, write_error, read_error;
  logic [2:0] frequencies;
  logic [12:0] saturation;
  logic [9:0] smoothing;
  logic [31:0] region_stride;
  logic [PLANES-1:0][4:0] slots;
  size_t size;
  layout_t layout;
  measuring_t measuring;
  flying_t flying;
  grid_t grid;
  gw_isp_registers u_registers (
    .clk,
    .rst_n,
    .write_i(write),
    .write_address_i(write_address),
    .write_data_i(write_data),
    .read_address_i(read_address),
    .read_data_o(read_data),
    .frame_begins_i(raw_begins || iq_begins),
    .frame_ends_i(m_axis_tvalid && m_axis_tready && m_axis_tlast),
    .framing_error_i(framing_error),
    .memory_error_i(write_error || read_error),
    .busy_o(busy),
    .enable_o(enable),
    .iq_input_o(iq_input),
    .size_o(size),
    .frequencies_o(frequencies),
    .four_phases_o(four_phases),
    .saturation_o(saturation),
    .layout_o(layout),
    .region_stride_o(region_stride),
    .slots_o(slots),
    .measuring_o(measuring),
    .flying_o(flying),
    .smoothing_o(smoothing),
    .grid_o(grid),
    .cyclic_write_o(cyclic_write),
    .ray_write_o(ray_write)
  );

  // While the ISP is stopped its settings may change, so the windows' counters, which depend on them, are held.
  logic running_q;
  assign rewind = !enable && !busy;
  always_ff @(posedge clk) running_q <= rst_n && !rewind;

  frame_count_t written, fetched;
  gw_isp_capture u_capture (
    .clk,
    .rst_n,
    .layout_i(layout),
    .region_stride_i(region_stride),
    .enable_i(enable && !iq_input),
    .rewind_i(rewind),
    .s_valid_i(s_axis_raw_tvalid),
    .s_ready_o(s_axis_raw_tready),
    .s_data_i(s_axis_raw_tdata),
    .s_last_i(s_axis_raw_tlast),
    .begins_o(raw_begins),
    .written_o(written),
    .fetched_i(fetched),
    .framing_error_o(framing_error),
    .memory_error_o(write_error),
    .m_axi_awaddr({m_axi_w1_awaddr, m_axi_w0_awaddr}),
    .m_axi_awlen({m_axi_w1_awlen, m_axi_w0_awlen}),
    .m_axi_awsize({m_axi_w1_awsize, m_axi_w0_awsize}),
    .m_axi_awburst({m_axi_w1_awburst, m_axi_w0_awburst}),
    .m_axi_awvalid({m_axi_w1_awvalid, m_axi_w0_awvalid}),
    .m_axi_awready({m_axi_w1_awready, m_axi_w0_awready}),
    .m_axi_wdata({m_axi_w1_wdata, m_axi_w0_wdata}),
    .m_axi_wstrb({m_axi_w1_wstrb, m_axi_w0_wstrb}),
    .m_axi_wlast({m_axi_w1_wlast, m_axi_w0_wlast}),
    .m_axi_wvalid({m_axi_w1_wvalid, m_axi_w0_wvalid}),
    .m_axi_wready({m_axi_w1_wready, m_axi_w0_wready}),
    .m_axi_bresp({m_axi_w1_bresp, m_axi_w0_bresp}),
    .m_axi_bvalid({m_axi_w1_bvalid, m_axi_w0_bvalid}),
    .m_axi_bready({m_axi_w1_bready, m_axi_w0_bready})
  );

  logic word_valid, word_ready;
  logic [127:0] word;
  logic [4:0] slot;
  gw_isp_fetch u_fetch (
    .clk,
    .rst_n,
    .layout_i(layout),
    .region_stride_i(region_stride),
    .slots_i(slots),
    .rewind_i(rewind),
    .written_i(written),
    .fetched_o(fetched),
    .memory_error_o(read_error),
    .m_valid_o(word_valid),
    .m_ready_i(word_ready),
    .m_word_o(word),
    .m_slot_o(slot),
    .m_axi_araddr({m_axi_r1_araddr, m_axi_r0_araddr}),
    .m_axi_arlen({m_axi_r1_arlen, m_axi_r0_arlen}),
    .m_axi_arsize({m_axi_r1_arsize, m_axi_r0_arsize}),
    .m_axi_arburst({m_axi_r1_arburst, m_axi_r0_arburst}),
    .m_axi_arvalid({m_axi_r1_arvalid, m_axi_r0_arvalid}),
    .m_axi_arready({m_axi_r1_arready, m_axi_r0_arready}),
    .m_axi_rdata({m_axi_r1_rdata, m_axi_r0_rdata}),
    .m_axi_rresp({m_axi_r1_rresp, m_axi_r0_rresp}),
    .m_axi_rlast({m_axi_r1_rlast, m_axi_r0_rlast}),
    .m_axi_rvalid({m_axi_r1_rvalid, m_axi_r0_rvalid}),
    .m_axi_rready({m_axi_r1_rready, m_axi_r0_rready})
  );

  // The stages up to the first queue move together.
  logic en, gathered, demodulated;
  sample_t [PLANES:0] samples;
  phasor_t [LANES-1:0] raw_phasors, phasors_q;
  exposure_t raw_exposure, exposure_q;
  gw_isp_gather u_gather (
    .clk,
    .rst_n,
    .en_i(en),
    .pixels_i(layout.pixels),
    .frequencies_i(frequencies),
    .four_phases_i(four_phases),
    .use_pattern_i(layout.use_pattern),
    .s_valid_i(word_valid),
    .s_ready_o(word_ready),
    .s_word_i(word),
    .s_slot_i(slot),
    .valid_o(gathered),
    .samples_o(samples)
  );
  gw_isp_demodulate u_demodulate (
    .clk,
    .rst_n,
    .en_i(en),
    .four_phases_i(four_phases),
    .saturation_i(saturation),
    .valid_i(gathered),
    .samples_i(samples[PLANES-1:0]),
    .pattern_i(samples[PLANES]),
    .valid_o(demodulated),
    .phasors_o(raw_phasors),
    .exposure_o(raw_exposure)
  );

  logic iq_open_q, iq_taken, valid_q, unused_iq_padding;
  assign s_axis_iq_tready = en && (iq_open_q || enable && iq_input);
  assign iq_taken = s_axis_iq_tvalid && s_axis_iq_tready;
  assign iq_begins = iq_taken && !iq_open_q;
  assign unused_iq_padding = ^s_axis_iq_tdata[231:228];
  always_ff @(posedge clk) begin
    if (iq_taken) iq_open_q <= !s_axis_iq_tlast;
    if (en) begin
      valid_q <= demodulated || iq_taken;
      phasors_q <= demodulated ? raw_phasors : s_axis_iq_tdata[215:0];
      exposure_q <= demodulated ? raw_exposure : '{pattern: s_axis_iq_tdata[227:216], default: '0};
    end
    if (!rst_n) begin
      iq_open_q <= '0;
      valid_q <= '0;
    end
  end

  logic measured_valid, queued_valid, queued_ready, kept_valid, kept_ready, smooth_valid, smooth_ready;
  pixel_t measured, queued, kept, smooth;
  gw_isp_measure u_measure (
    .clk,
    .rst_n,
    .en_i(en),
    .frequencies_i(frequencies),
    .settings_i(measuring),
    .table_write_i(cyclic_write),
    .table_address_i(write_address[10:0]),
    .table_data_i(write_data),
    .valid_i(valid_q),
    .phasors_i(phasors_q),
    .exposure_i(exposure_q),
    .valid_o(measured_valid),
    .pixel_o(measured)
  );
  gw_fifo #(
    .WIDTH($bits(pixel_t)),
    .DEPTH(8)
  ) u_measured (
    .clk,
    .rst_n,
    .s_valid_i(measured_valid),
    .s_ready_o(en),
    .s_data_i(measured),
    .m_valid_o(queued_valid),
    .m_ready_i(queued_ready),
    .m_data_o(queued)
  );
  gw_isp_flying u_flying (
    .clk,
    .rst_n(running_q),
    .size_i(size),
    .settings_i(flying),
    .s_valid_i(queued_valid),
    .s_ready_o(queued_ready),
    .s_pixel_i(queued),
    .m_valid_o(kept_valid),
    .m_ready_i(kept_ready),
    .m_pixel_o(kept)
  );
  gw_isp_smooth u_smooth (
    .clk,
    .rst_n(running_q),
    .size_i(size),
    .reach_i(smoothing),
    .s_valid_i(kept_valid),
    .s_ready_o(kept_ready),
    .s_pixel_i(kept),
    .m_valid_o(smooth_valid),
    .m_ready_i(smooth_ready),
    .m_pixel_o(smooth)
  );

  logic point_valid, point_ready, point_last;
  point_t point;
  gw_isp_project u_project (
    .clk,
    .rst_n,
    .size_i(size),
    .grid_i(grid),
    .table_write_i(ray_write),
    .table_address_i(write_address[14:0]),
    .table_data_i(write_data[17:0]),
    .s_valid_i(smooth_valid),
    .s_ready_o(smooth_ready),
    .s_pixel_i(smooth),
    .m_valid_o(point_valid),
    .m_ready_i(point_ready),
    .m_point_o(point),
    .m_last_o(point_last)
  );
  gw_fifo #(
    .WIDTH($bits(point_t) + 1),
    .DEPTH(8)
  ) u_points (
    .clk,
    .rst_n,
    .s_valid_i(point_valid),
    .s_ready_o(point_ready),
    .s_data_i({point_last, point}),
    .m_valid_o(m_axis_tvalid),
    .m_ready_i(m_axis_tready),
    .m_data_o({m_axis_tlast, m_axis_tdata})
  );
endmodule
