// SPDX-License-Identifier: Apache-2.0
// Walks through a frame's work: for each layer, output channel, place in the patch and time step, one item
// that loads the bias, one for each mask word, and one for each further step of the neuron.
// It offers an item a cycle. shape_o and map_o hold from before a layer's first item until its last spikes are
// stored. A sum of the head is only finished once drained_i has reported the one before.
module gw_detector_walk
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

  output logic valid_o,
  input logic ready_i,
  output work_t work_o,
  output logic [MaskBits-1:0] mask_o
);
  typedef enum logic [2:0] {
    Idle,
    Look,
    Begin,
    Bias,
    Weights,
    Repeats,
    Finish
  } state_e;

  state_e state_q;
  logic [index_bits(Layers)-1:0] layer_q;
  logic [index_bits(MaskWords)-1:0] word_q, first_word_q;
  logic [MaskBits-1:0] mask;
  logic [9:0] output_q, y_q, last_y_q;
  logic [7:0] group_q;
  logic [5:0] x_q, last_x_q;
  logic [3:0] step_q, repeat_q;
  logic masked_q, draining_q, last_step, sum_ends, step_ends, place_ends, output_ends, fire, issue;

  gw_detector_table #(
    .SECTION(Shapes),
    .WIDTH($bits(shape_t)),
    .DEPTH(Layers)
  ) u_shapes (
    .clk,
    .load_i,
    .read_i(state_q == Look),
    .address_i(layer_q),
    .data_o(shape_o)
  );
  gw_detector_table #(
    .SECTION(Maps),
    .WIDTH($bits(map_t)),
    .DEPTH(Layers)
  ) u_maps (
    .clk,
    .load_i,
    .read_i(state_q == Look),
    .address_i(layer_q),
    .data_o(map_o)
  );
  gw_detector_table #(
    .SECTION(Masks),
    .WIDTH(MaskBits),
    .DEPTH(MaskWords)
  ) u_masks (
    .clk,
    .load_i,
    .read_i(issue && state_q == Weights),
    .address_i(word_q),
    .data_o(mask)
  );

  assign last_step = step_q == shape_o.last_step;
  assign sum_ends = state_q == Weights && group_q == shape_o.last_group || state_q == Repeats;
  assign step_ends = sum_ends && repeat_q == shape_o.last_repeat;
  assign place_ends = step_ends && last_step;
  assign output_ends = place_ends && x_q == last_x_q && y_q == last_y_q;
  assign fire = sum_ends && (last_step || !shape_o.head);
  assign issue = state_q inside {Bias, Weights, Repeats} && (!valid_o || ready_i) && !(fire && draining_q);

  assign mask_o = masked_q ? mask : '0;
  assign idle_o = state_q == Idle;
  assign begins_o = state_q == Begin;
  assign first_o = layer_q == '0;
  assign release_o = state_q == Finish && settled_i && first_o;

  always_ff @(posedge clk) begin
    case (state_q)
      Idle: begin
        {layer_q, word_q, first_word_q} <= '0;
        // The lanes hold the head's last sums until they have been drained.
        if (frame_i && !draining_q) state_q <= Look;
      end
      Look: state_q <= Begin;
      Begin: begin
        {output_q, y_q, x_q, step_q, group_q, repeat_q} <= '0;
        last_y_q <= shape_o.last_in_row >> shape_o.halves;
        last_x_q <= ~(6'h3f << shape_o.width_shift) >> shape_o.halves;
        state_q <= Bias;
      end
      Finish:
      if (settled_i) begin
        layer_q <= layer_q + 1'b1;
        state_q <= shape_o.head ? Idle : Look;
      end
      default:
      if (issue) begin
        state_q <= !sum_ends ? Weights : !step_ends ? Repeats
            : output_ends && output_q == shape_o.last_output ? Finish : Bias;
      end
    endcase

    if (ready_i) valid_o <= 1'b0;
    if (drained_i) draining_q <= 1'b0;
    if (issue) begin
      valid_o <= 1'b1;
      masked_q <= state_q == Weights;
      work_o <= '{
          starts: state_q == Bias,
          new_output: {y_q, x_q, step_q} == '0,
          load: state_q == Bias && (step_q == '0 || !shape_o.head),
          fire: fire,
          forget: place_ends,
          step: step_q,
          group: group_q,
          y: y_q,
          x: x_q
      };
      if (fire && shape_o.head) draining_q <= 1'b1;
      if (state_q == Bias) begin
        if ({y_q, x_q, step_q} == '0) first_word_q <= word_q;
        else word_q <= first_word_q;
      end
      if (state_q == Weights) begin
        word_q <= word_q + 1'b1;
        group_q <= sum_ends ? '0 : group_q + 1'b1;
      end
      if (sum_ends) repeat_q <= step_ends ? '0 : repeat_q + 1'b1;
      if (step_ends) step_q <= last_step ? '0 : step_q + 1'b1;
      if (place_ends) x_q <= x_q == last_x_q ? '0 : x_q + 1'b1;
      if (place_ends && x_q == last_x_q) y_q <= output_ends ? '0 : y_q + 1'b1;
      if (output_ends) output_q <= output_q + 1'b1;
    end
    if (!rst_n) begin
      state_q <= Idle;
      {valid_o, draining_q} <= '0;
    end
  end
endmodule
