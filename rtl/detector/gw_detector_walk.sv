// SPDX-License-Identifier: Apache-2.0
// Walks through a frame's work: for each layer, output channel, position in the patch and time step, one item
// that loads the bias, one for each mask word, and one for each further step of the neuron.
// It offers an item a cycle. shape_o and map_o hold from before a layer's first item until its last spikes are
// stored. A sum of the head is only finished once drained_i has reported the one before.
module gw_detector_walk
  import gw_detector_config_pkg::*;
  import gw_detector_pkg::*;
(
  input logic clk,
  input logic rst_n,
  input load_t load_i,

  input logic frame_i,  // a window is binned
  output logic release_o,  // and is no longer needed
  input logic drained_i,
  input logic settled_i,  // no item is under way

  output logic idle_o,  // between frames
  output logic begins_o,  // a layer begins
  output logic first_o,  // it is the first
  output shape_t shape_o,
  output map_t map_o,

  output logic m_valid_o,
  input logic m_ready_i,
  output work_t m_work_o,
  output logic [MASK_BITS-1:0] m_mask_o
);
  typedef enum logic [2:0] {
    IDLE,
    LOOK,
    BEGIN,
    BIAS,
    WEIGHTS,
    REPEATS,
    FINISH
  } state_t;

  state_t state_q;
  logic [index_bits(LAYERS)-1:0] layer_q;
  logic [index_bits(MASK_WORDS)-1:0] word_q, first_word_q;
  logic [MASK_BITS-1:0] mask;
  logic [9:0] output_q, y_q, last_y_q;
  logic [7:0] group_q;
  logic [5:0] x_q, last_x_q;
  logic [3:0] step_q, repeat_q;
  logic masked_q, draining_q, last_step, sum_ends, step_ends, position_ends, output_ends, fire, issue;

  gw_detector_table #(
    .SECTION(SHAPES),
    .WIDTH($bits(shape_t)),
    .DEPTH(LAYERS)
  ) u_shapes (
    .clk,
    .load_i,
    .read_i(state_q == LOOK),
    .address_i(layer_q),
    .data_o(shape_o)
  );
  gw_detector_table #(
    .SECTION(MAPS),
    .WIDTH($bits(map_t)),
    .DEPTH(LAYERS)
  ) u_maps (
    .clk,
    .load_i,
    .read_i(state_q == LOOK),
    .address_i(layer_q),
    .data_o(map_o)
  );
  gw_detector_table #(
    .SECTION(MASKS),
    .WIDTH(MASK_BITS),
    .DEPTH(MASK_WORDS)
  ) u_masks (
    .clk,
    .load_i,
    .read_i(issue && state_q == WEIGHTS),
    .address_i(word_q),
    .data_o(mask)
  );

  assign last_step = step_q == shape_o.last_step;
  assign sum_ends = state_q == WEIGHTS && group_q == shape_o.last_group || state_q == REPEATS;
  assign step_ends = sum_ends && repeat_q == shape_o.last_repeat;
  assign position_ends = step_ends && last_step;
  assign output_ends = position_ends && x_q == last_x_q && y_q == last_y_q;
  assign fire = sum_ends && (last_step || !shape_o.head);
  assign issue = state_q inside {BIAS, WEIGHTS, REPEATS} && (!m_valid_o || m_ready_i) && !(fire && draining_q);

  assign m_mask_o = masked_q ? mask : '0;
  assign idle_o = state_q == IDLE;
  assign begins_o = state_q == BEGIN;
  assign first_o = layer_q == '0;
  assign release_o = state_q == FINISH && settled_i && first_o;

  always_ff @(posedge clk) begin
    case (state_q)
      IDLE: begin
        layer_q <= '0;
        word_q <= '0;
        first_word_q <= '0;
        // The lanes hold the head's last sums until they have been drained.
        if (frame_i && !draining_q) state_q <= LOOK;
      end
      LOOK: state_q <= BEGIN;
      BEGIN: begin
        output_q <= '0;
        y_q <= '0;
        x_q <= '0;
        step_q <= '0;
        group_q <= '0;
        repeat_q <= '0;
        last_y_q <= shape_o.last_in_row >> shape_o.halves;
        last_x_q <= ~(6'h3f << shape_o.width_shift) >> shape_o.halves;
        state_q <= BIAS;
      end
      FINISH:
      if (settled_i) begin
        layer_q <= layer_q + 1'b1;
        state_q <= shape_o.head ? IDLE : LOOK;
      end
      default:
      if (issue) begin
        state_q <= !sum_ends ? WEIGHTS : !step_ends ? REPEATS
            : output_ends && output_q == shape_o.last_output ? FINISH : BIAS;
      end
    endcase

    if (m_ready_i) m_valid_o <= 1'b0;
    if (drained_i) draining_q <= 1'b0;
    if (issue) begin
      m_valid_o <= 1'b1;
      masked_q <= state_q == WEIGHTS;
      m_work_o <= '{
          starts: state_q == BIAS,
          new_output: {y_q, x_q, step_q} == '0,
          load: state_q == BIAS && (step_q == '0 || !shape_o.head),
          fire: fire,
          forget: position_ends,
          step: step_q,
          group: group_q,
          y: y_q,
          x: x_q
      };
      if (fire && shape_o.head) draining_q <= 1'b1;
      if (state_q == BIAS) begin
        if ({y_q, x_q, step_q} == '0) first_word_q <= word_q;
        else word_q <= first_word_q;
      end
      if (state_q == WEIGHTS) begin
        word_q <= word_q + 1'b1;
        group_q <= sum_ends ? '0 : group_q + 1'b1;
      end
      if (sum_ends) repeat_q <= step_ends ? '0 : repeat_q + 1'b1;
      if (step_ends) step_q <= last_step ? '0 : step_q + 1'b1;
      if (position_ends) x_q <= x_q == last_x_q ? '0 : x_q + 1'b1;
      if (position_ends && x_q == last_x_q) y_q <= output_ends ? '0 : y_q + 1'b1;
      if (output_ends) output_q <= output_q + 1'b1;
    end
    if (!rst_n) begin
      state_q <= IDLE;
      m_valid_o <= '0;
      draining_q <= '0;
    end
  end
endmodule
