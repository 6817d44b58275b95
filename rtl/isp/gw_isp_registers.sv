// SPDX-License-Identifier: Apache-2.0
// The ISP's settings, tables and status behind a word-addressed bus; docs/isp.md has the map.
// A write takes effect on the next cycle. Only the first three words can be read; others read as zero.
module gw_isp_registers
  import gw_isp_pkg::*;
(
  input logic clk,
  input logic rst_n,

  input logic write_i,
  input logic [15:0] write_address_i,
  input logic [31:0] write_data_i,
  input logic [15:0] read_address_i,
  output logic [31:0] read_data_o,

  input logic frame_begins_i,
  input logic frame_ends_i,
  input logic framing_error_i,
  input logic memory_error_i,
  output logic busy_o,

  output logic enable_o,
  output logic iq_input_o,
  output size_t size_o,
  output logic [2:0] frequencies_o,
  output logic four_phases_o,
  output logic [12:0] saturation_o,
  output layout_t layout_o,
  output logic [31:0] region_stride_o,
  output logic [Planes-1:0][4:0] slots_o,
  output measuring_t measuring_o,
  output flying_t flying_o,
  output logic [9:0] smoothing_o,
  output grid_t grid_o,
  output logic cyclic_write_o,
  output logic ray_write_o
);
  localparam int Control = 0, Status = 1, FramesDone = 2;
  localparam int Scalars = 'h20, Memory = 'h40, Slots = 'h60, LaneWords = 'h80, Cyclic = 'h800;

  logic [31:0] data, frames_done_q;
  logic framing_error_q, memory_error_q;
  frame_count_t begun_q;
  assign data = write_data_i;
  assign busy_o = begun_q != frame_count_t'(frames_done_q);
  assign cyclic_write_o = write_i && write_address_i >> 11 == 16'(Cyclic >> 11);
  assign ray_write_o = write_i && write_address_i[15];

  function automatic logic written(int address);
    return write_i && int'(write_address_i) == address;
  endfunction

  always_comb begin
    case (int'(read_address_i))
      Control: read_data_o = 32'({iq_input_o, enable_o});
      Status: read_data_o = 32'({memory_error_q, framing_error_q, busy_o});
      FramesDone: read_data_o = frames_done_q;
      default: read_data_o = '0;
    endcase
  end

  always_ff @(posedge clk) begin
    begun_q <= begun_q + frame_count_t'(frame_begins_i);
    frames_done_q <= frames_done_q + 32'(frame_ends_i);
    framing_error_q <= framing_error_i || framing_error_q && !(written(Status) && data[1]);
    memory_error_q <= memory_error_i || memory_error_q && !(written(Status) && data[2]);
    if (written(Control)) {iq_input_o, enable_o} <= data[1:0];
    if (!rst_n) {iq_input_o, enable_o, begun_q, frames_done_q, framing_error_q, memory_error_q} <= '0;
  end

  always_ff @(posedge clk) begin
    if (write_i) begin
      case (int'(write_address_i))
        Scalars + 0: size_o.width <= 12'(data);
        Scalars + 1: size_o.height <= 12'(data);
        Scalars + 2: frequencies_o <= 3'(data);
        Scalars + 3: four_phases_o <= data[0];
        Scalars + 4: saturation_o <= 13'(data);
        Scalars + 5: measuring_o.warming <= 13'(data);
        Scalars + 6: measuring_o.dark <= 16'(data);
        Scalars + 7: measuring_o.grading.intensity_gain <= 17'(data);
        Scalars + 8: measuring_o.grading.span <= 18'(data);
        Scalars + 9: measuring_o.grading.nearest <= 18'(data);
        Scalars + 10: measuring_o.grading.farthest <= 18'(data);
        Scalars + 11: measuring_o.grading.ambiguity <= 20'(data);
        Scalars + 12: measuring_o.grading.multipath_floor <= 24'(data);
        Scalars + 13: measuring_o.grading.multipath_shot <= 24'(data);
        Scalars + 14: measuring_o.grading.multipath_read <= data;
        Scalars + 15: measuring_o.grading.confidence_gain <= 16'(data);
        Scalars + 16: flying_o.remove <= data[0];
        Scalars + 17: flying_o.jump <= 16'(data);
        Scalars + 18: flying_o.share <= 16'(data);
        Scalars + 19: smoothing_o <= 10'(data);
        Scalars + 20: grid_o.cell_shift <= 3'(data);
        Scalars + 21: grid_o.stride <= 11'(data);
        Memory + 0: layout_o.pixels <= 23'(data);
        Memory + 1: layout_o.planes <= 5'(data);
        Memory + 2: layout_o.chunk_groups <= 7'(data);
        Memory + 3: layout_o.buffers <= 2'(data);
        Memory + 4: layout_o.base <= data;
        Memory + 5: layout_o.buffer_stride <= data;
        Memory + 6: layout_o.plane_stride <= data;
        Memory + 7: layout_o.chunk_stride <= data;
        Memory + 8: layout_o.pattern_base <= data;
        Memory + 9: layout_o.use_pattern <= data[0];
        Memory + 10: region_stride_o <= data;
        default: ;
      endcase
    end
    for (int p = 0; p < Planes; p++) if (written(Slots + p)) slots_o[p] <= 5'(data);
    for (int l = 0; l < Lanes; l++) begin
      if (written(LaneWords + 8 * l + 0)) measuring_o.calibration[l].offset <= 16'(data);
      if (written(LaneWords + 8 * l + 1)) measuring_o.calibration[l].drift <= 18'(data);
    end
    for (int l = 1; l < Lanes; l++) begin
      if (written(LaneWords + 8 * l + 2)) measuring_o.merge[l].held_wraps <= 8'(data);
      if (written(LaneWords + 8 * l + 3)) measuring_o.merge[l].new_wraps <= 8'(data);
      if (written(LaneWords + 8 * l + 4)) measuring_o.merge[l].held_factor <= 9'(data);
      if (written(LaneWords + 8 * l + 5)) measuring_o.merge[l].new_factor <= 8'(data);
      if (written(LaneWords + 8 * l + 6)) measuring_o.merge[l].residual_factor <= 18'(data);
      if (written(LaneWords + 8 * l + 7)) measuring_o.merge[l].noise_scale <= 17'(data);
    end
  end
endmodule
