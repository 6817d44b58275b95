// SPDX-License-Identifier: Apache-2.0
// Sizes and records of the spiking detector.
//
// The canvas is cut into patches, ROWS by COLUMNS, and each lane owns one in every layer. A patch is
// 2**CELL_SHIFT pixels wide and CELL_ROWS times as high. A word of spikes has a bit for each lane, all from
// the same position in their patches. A map keeps it at base + (channel * positions + position) * pitch + step.
// verilator lint_off UNUSEDPARAM
package gw_detector_pkg;
  import gw_detector_config_pkg::*;

  localparam int LANES = ROWS * COLUMNS;
  localparam int INPUT_CHANNELS = 8;  // two polarities of 2x2 pixels
  localparam int INPUT_POSITIONS = CELL_ROWS << 2 * (CELL_SHIFT - 1);
  localparam int FRAME_WORDS = INPUT_CHANNELS * INPUT_POSITIONS * STEPS;
  localparam int BITS = 16;  // of a sum, a potential, a bias and a threshold
  localparam int MASK_BITS = 36;  // 3x3 taps of four input channels, the channel fastest
  localparam int QUADS = (COLUMNS + 3) / 4;  // of lanes in a row

  function automatic int index_bits(int count);
    return count > 1 ? $clog2(count) : 1;
  endfunction

  localparam int FRAME_ADDRESS_BITS = index_bits(FRAME_WORDS);
  localparam int SPIKE_ADDRESS_BITS = index_bits(FRAME_WORDS > SPIKE_WORDS ? FRAME_WORDS : SPIKE_WORDS);
  localparam int COUNT_BITS = $clog2(LANES + 1);

  // The sections of a network's image in DRAM, in order.
  typedef enum logic [2:0] {
    TIMING,
    SHAPES,
    MAPS,
    CONSTANTS,
    MASKS,
    VALUES
  } section_t;

  // A 64-bit word of the image on its way to the memory that keeps it.
  typedef struct packed {
    logic valid;
    section_t section;
    logic [19:0] index;
    logic [63:0] data;
  } load_t;

  // Every `last_` field is a count less one.
  typedef struct packed {
    logic head;
    logic halves;  // the stride is 2
    logic [2:0] width_shift;  // log2 of the width of an input patch
    logic [9:0] last_in_row;
    logic [9:0] last_output;
    logic [7:0] last_group;  // of four input channels
    logic [3:0] last_repeat;  // steps of the neuron for each sum
    logic [3:0] last_step;
  } shape_t;

  typedef struct packed {
    logic [4:0] pitch;
    logic [15:0] plane;  // positions * pitch
    logic [15:0] out_base;
    logic [15:0] in_base;
  } map_t;

  // One item of a frame's work.
  typedef struct packed {
    logic starts;  // the first work of a step: the output channel's weights begin again
    logic new_output;  // with `starts`: those of the next output channel
    logic load;  // the sum becomes the bias
    logic fire;  // afterwards, the sum drives the neuron
    logic forget;  // with `fire`: that is the neuron's last step
    logic [3:0] step;
    logic [7:0] group;
    logic [9:0] y;
    logic [5:0] x;
  } work_t;

  // The same for every lane, but for its own spike.
  typedef struct packed {
    logic load;
    logic add;
    logic fire;
    logic forget;
    logic [BITS-1:0] operand;
    logic [BITS-1:0] threshold;
  } command_t;
endpackage
// verilator lint_on UNUSEDPARAM
