// SPDX-License-Identifier: Apache-2.0
// Sizes and records of the spiking detector. The workflow rewrites the first block for each design.
//
// The canvas is cut into patches, Rows by Columns, and each lane owns one in every layer. A patch is
// 2**CellShift pixels wide and CellRows times as high. A word of spikes has a bit for each lane, all from
// the same place in their patches. A map keeps it at base + (channel * places + place) * pitch + step.
// verilator lint_off UNUSEDPARAM
package gw_detector_pkg;
  localparam int SensorWidth = 60;
  localparam int SensorHeight = 44;
  localparam int CellShift = 3;
  localparam int CellRows = 2;
  localparam int Columns = 8;
  localparam int Rows = 3;
  localparam int Steps = 4;
  localparam int Layers = 5;
  localparam int Neurons = 168;
  localparam int MaskWords = 1380;
  localparam int ValueWords = 6210;
  localparam int SpikeWords = 1024;

  localparam int Lanes = Rows * Columns;
  localparam int InputChannels = 8;  // two polarities of 2x2 pixels
  localparam int InputPlaces = CellRows << 2 * (CellShift - 1);
  localparam int FrameWords = InputChannels * InputPlaces * Steps;
  localparam int Bits = 16;  // of a sum, a potential, a bias and a threshold
  localparam int MaskBits = 36;  // 3x3 taps of four input channels, the channel fastest
  localparam int Quads = (Columns + 3) / 4;  // of lanes in a row

  function automatic int index_bits(int count);
    return count > 1 ? $clog2(count) : 1;
  endfunction

  localparam int FrameAddressBits = index_bits(FrameWords);
  localparam int AddressBits = index_bits(FrameWords > SpikeWords ? FrameWords : SpikeWords);
  localparam int CountBits = $clog2(Lanes + 1);

  // The sections of a network's image in DRAM, in order.
  typedef enum logic [2:0] {
    Timing,
    Shapes,
    Maps,
    Constants,
    Masks,
    Values
  } section_e;

  // A 64-bit word of the image on its way to the memory that keeps it.
  typedef struct packed {
    logic valid;
    section_e section;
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
    logic [15:0] plane;  // places * pitch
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
    logic [Bits-1:0] operand;
    logic [Bits-1:0] threshold;
  } command_t;
endpackage
// verilator lint_on UNUSEDPARAM
