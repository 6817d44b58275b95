// SPDX-License-Identifier: Apache-2.0
// The ISP's settings, tables and status behind a word-addressed bus; registers.yaml has the map.
// A write takes effect on the next cycle. Only the first three words can be read; others read as zero.
module gw_isp_registers
  import gw_isp_pkg::*;
  import gw_isp_registers_pkg::*;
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
  output logic [PLANES-1:0][4:0] slots_o,
  output measuring_t measuring_o,
  output flying_t flying_o,
  output logic [9:0] smoothing_o,
  output grid_t grid_o,
  output logic cyclic_write_o,
  output logic ray_write_o
);
  localparam int LANE_WORDS = REG_LATER_LANES - REG_LANE_OFFSET;

  logic [31:0] data, frames_done_q;
  logic framing_error_q, memory_error_q;
  frame_count_t begun_q;
  assign data = write_data_i;
  assign busy_o = begun_q != frame_count_t'(frames_done_q);
  assign cyclic_write_o = write_i && write_address_i >> 11 == 16'(REG_CYCLIC >> 11);
  assign ray_write_o = write_i && write_address_i >= 16'(REG_RAYS);

  function automatic logic written(int address);
    return write_i && int'(write_address_i) == address;
  endfunction

  always_comb begin
    read_data_o = '0;
    case (int'(read_address_i))
      REG_CONTROL: begin
        read_data_o[REG_CONTROL_ENABLE_BIT] = enable_o;
        read_data_o[REG_CONTROL_IQ_INPUT_BIT] = iq_input_o;
      end
      REG_STATUS: begin
        read_data_o[REG_STATUS_BUSY_BIT] = busy_o;
        read_data_o[REG_STATUS_FRAMING_ERROR_BIT] = framing_error_q;
        read_data_o[REG_STATUS_MEMORY_ERROR_BIT] = memory_error_q;
      end
      REG_FRAMES_DONE: read_data_o = frames_done_q;
      default: ;
    endcase
  end

  always_ff @(posedge clk) begin
    begun_q <= begun_q + frame_count_t'(frame_begins_i);
    frames_done_q <= frames_done_q + 32'(frame_ends_i);
    framing_error_q <= framing_error_i || framing_error_q && !(written(
        REG_STATUS
    ) && data[REG_STATUS_FRAMING_ERROR_BIT]);
    memory_error_q <= memory_error_i || memory_error_q && !(written(REG_STATUS) && data[REG_STATUS_MEMORY_ERROR_BIT]);
    if (written(REG_CONTROL)) begin
      iq_input_o <= data[REG_CONTROL_IQ_INPUT_BIT];
      enable_o <= data[REG_CONTROL_ENABLE_BIT];
    end
    if (!rst_n) begin
      iq_input_o <= '0;
      enable_o <= '0;
      begun_q <= '0;
      frames_done_q <= '0;
      framing_error_q <= '0;
      memory_error_q <= '0;
    end
  end

  always_ff @(posedge clk) begin
    if (write_i) begin
      case (int'(write_address_i))
        REG_WIDTH: size_o.width <= 12'(data);
        REG_HEIGHT: size_o.height <= 12'(data);
        REG_FREQUENCIES: frequencies_o <= 3'(data);
        REG_FOUR_PHASES: four_phases_o <= data[0];
        REG_SATURATION: saturation_o <= 13'(data);
        REG_WARMING: measuring_o.warming <= 13'(data);
        REG_DARK: measuring_o.dark <= 16'(data);
        REG_INTENSITY_GAIN: measuring_o.grading.intensity_gain <= 17'(data);
        REG_RANGE: measuring_o.grading.span <= 18'(data);
        REG_NEAREST: measuring_o.grading.nearest <= 18'(data);
        REG_FARTHEST: measuring_o.grading.farthest <= 18'(data);
        REG_AMBIGUITY: measuring_o.grading.ambiguity <= 20'(data);
        REG_MULTIPATH_FLOOR: measuring_o.grading.multipath_floor <= 24'(data);
        REG_MULTIPATH_SHOT: measuring_o.grading.multipath_shot <= 24'(data);
        REG_MULTIPATH_READ: measuring_o.grading.multipath_read <= data;
        REG_CONFIDENCE_GAIN: measuring_o.grading.confidence_gain <= 16'(data);
        REG_REMOVE_FLYING: flying_o.remove <= data[0];
        REG_FLYING_JUMP: flying_o.jump <= 16'(data);
        REG_FLYING_SHARE: flying_o.share <= 16'(data);
        REG_SMOOTHING: smoothing_o <= 10'(data);
        REG_CELL_SHIFT: grid_o.cell_shift <= 3'(data);
        REG_RAY_STRIDE: grid_o.stride <= 11'(data);
        REG_PIXELS: layout_o.pixels <= 23'(data);
        REG_PLANES: layout_o.planes <= 5'(data);
        REG_CHUNK_GROUPS: layout_o.chunk_groups <= 7'(data);
        REG_BUFFERS: layout_o.buffers <= 2'(data);
        REG_BASE: layout_o.base <= data;
        REG_BUFFER_STRIDE: layout_o.buffer_stride <= data;
        REG_PLANE_STRIDE: layout_o.plane_stride <= data;
        REG_CHUNK_STRIDE: layout_o.chunk_stride <= data;
        REG_PATTERN_BASE: layout_o.pattern_base <= data;
        REG_USE_PATTERN: layout_o.use_pattern <= data[0];
        REG_REGION_STRIDE: region_stride_o <= data;
        default: ;
      endcase
    end
    for (int p = 0; p < PLANES; p++) if (written(REG_SLOTS + p)) slots_o[p] <= 5'(data);
    for (int l = 0; l < LANES; l++) begin
      if (written(REG_LANE_OFFSET + LANE_WORDS * l)) measuring_o.calibration[l].offset <= 16'(data);
      if (written(REG_LANE_DRIFT + LANE_WORDS * l)) measuring_o.calibration[l].drift <= 18'(data);
    end
    for (int l = 1; l < LANES; l++) begin
      if (written(REG_LANE_HELD_WRAPS + LANE_WORDS * l)) measuring_o.merge[l].held_wraps <= 8'(data);
      if (written(REG_LANE_NEW_WRAPS + LANE_WORDS * l)) measuring_o.merge[l].new_wraps <= 8'(data);
      if (written(REG_LANE_HELD_FACTOR + LANE_WORDS * l)) measuring_o.merge[l].held_factor <= 9'(data);
      if (written(REG_LANE_NEW_FACTOR + LANE_WORDS * l)) measuring_o.merge[l].new_factor <= 8'(data);
      if (written(REG_LANE_RESIDUAL_FACTOR + LANE_WORDS * l)) measuring_o.merge[l].residual_factor <= 18'(data);
      if (written(REG_LANE_NOISE_SCALE + LANE_WORDS * l)) measuring_o.merge[l].noise_scale <= 17'(data);
    end
  end
endmodule
