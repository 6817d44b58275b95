// SPDX-License-Identifier: Apache-2.0
// The engine's sizes and its instruction set. gatewright.engine.isa reads the instructions' fields from here.
// A field named last_* holds a count less one, so that no count is zero.
package gw_engine_pkg;
  localparam int LANES = gw_engine_config_pkg::LANES;
  localparam bit PACKING = gw_engine_config_pkg::PACKING;

  // A word is 32 channels of one pixel, and a slice is LANES of them. A tile is a word of weights for each lane.
  localparam int TERMS = 32;
  localparam int SLICES = TERMS / LANES;
  localparam int SLICE_BITS = $clog2(SLICES);
  localparam int UNITS = 4, CONV = 0, WEIGHTS = 1, LOAD = 2, STORE = 3;
  // Cycles from each part's input to its output.
  localparam int ARRAY_CYCLES = 6, LINE_CYCLES = 6, WINDOW_CYCLES = 2, TAPS_CYCLES = 4;

  typedef logic [TERMS-1:0][7:0] word_t;
  typedef logic [LANES-1:0][7:0] slice_t;
  typedef word_t [LANES-1:0] tile_t;

  // Opcodes 1 to 4 go to units 0 to 3.
  localparam logic [3:0] OP_CONV = 4'd1, OP_WEIGHTS = 4'd2, OP_LOAD = 4'd3, OP_STORE = 4'd4, OP_END = 4'd5;
  localparam logic [1:0] LOAD_TABLE = 2'd1, LOAD_PIXELS = 2'd2;  // else whole words
  // The sixteen 32-bit words of an instruction XOR to this.
  localparam logic [31:0] CHECK = 32'h47574531;

  // An instruction starts once each unit has finished this many.
  typedef struct packed {
    logic [15:0] store;
    logic [15:0] load;
    logic [15:0] weights;
    logic [15:0] conv;
  } after_t;

  // A walk over a band of a map, for a 3x3 window. A ghost row or column is padding that the walk includes.
  typedef struct packed {
    logic [11:0] last_row;
    logic [11:0] last_column;
    logic ghost_row;
    logic ghost_column;
    logic [1:0] first_row;  // of the walk, where the first window is whole
    logic [1:0] first_column;
    logic stride_two;
    logic [1:0] above;  // rows that earlier bands left in the line buffers
    logic [7:0] pad;
  } scan_t;

  // For each group of lanes, pixel, tap, word and repeat: a word times a tile. Steps are in words.
  typedef struct packed {
    scan_t scan;
    logic [12:0] source;
    logic [12:0] row_step;
    logic [12:0] pixel_step;
    logic [12:0] tap_row_step;
    logic [12:0] tap_step;
    logic [7:0] last_group;
    logic [7:0] last_tap_row;
    logic [7:0] last_tap;
    logic [8:0] last_word;
    logic [7:0] last_repeat;
    logic [12:0] top;  // where the first tap lies on the map, in two's complement
    logic [12:0] left;
    logic [11:0] height;
    logic [11:0] width;
    logic [7:0] stride_y;
    logic [7:0] stride_x;
    logic [7:0] dilation_y;
    logic [7:0] dilation_x;
    logic [7:0] pad;
    logic [8:0] tile;  // a group's tiles are its lines, its depthwise lines if any, then its weights
    logic [8:0] group_tiles;
    logic [15:0] target;  // in slices
    logic [15:0] target_step;
    logic [9:0] line;  // in the line buffers
    logic diagonal;  // a group reads only the word that holds its own channels
    logic one_tile;  // every tap has the same weights
    logic maximum;  // of the taps' levels, not their sum
    logic raw;  // write the 32-bit sums
    logic depthwise;  // pass the levels through the depthwise engine
  } conv_t;

  // Blocks of runs of 8-byte beats in DRAM. Addresses and steps are in beats.
  typedef struct packed {
    logic [14:0] last_beat;
    logic [11:0] last_run;
    logic [19:0] run_step;
    logic [8:0] last_block;
    logic [19:0] block_step;
    logic [28:0] address;
  } gather_t;

  typedef struct packed {
    scan_t scan;
    logic [1:0] mode;
    logic [1:0] pixel_bytes;
    logic [19:0] upper;  // from the lower lanes' weights to the upper lanes'
    logic [1:0] last_word_beat;
    logic [12:0] place;  // the first word or tile on chip
    logic [1:0] region;  // the address counts from 0 the program, 1 the input, 2 the output
    gather_t dram;
  } transfer_t;

  // level = low + min(max(1 + (x * gain + bias >> 24 + 4 * shift), 0), span), for x = sum + offset.
  // `falling` complements x. With `ties`, a result with no fraction whose parity is `odd` rounds down.
  typedef struct packed {
    logic [71:0] taps;  // the depthwise weights
    logic [31:0] offset;
    logic [33:0] gain;
    logic [33:0] bias;
    logic [2:0] shift;
    logic falling;
    logic ties;
    logic odd;
    logic [7:0] low;
    logic [7:0] span;
  } line_t;

  // One place of a scan. Bit 0 of `real_rows` is the window's top row.
  typedef struct packed {
    logic [2:0] real_rows;
    logic in_map;  // not a ghost column
    logic whole;  // it completes a window that is wanted
  } place_t;

  // What travels down the compute pipeline beside the data.
  typedef struct packed {
    logic lines;  // the tile holds the group's lines
    logic depthwise_lines;
    logic step;  // the tile holds weights
    logic first;  // of its pixel
    logic [1:0] quarter;  // of raw sums
    logic advance;  // the window moves
    place_t place;
    logic [9:0] line;
    logic write;
    logic [15:0] target;
  } token_t;

  typedef struct packed {
    logic [31:0] addr;
    logic [7:0] len;
    logic [2:0] size;
    logic [1:0] burst;
    logic valid;
  } axi_address_t;

  typedef struct packed {
    axi_address_t ar;
    logic rready;
  } read_request_t;

  typedef struct packed {
    logic arready;
    logic [63:0] rdata;
    logic [1:0] rresp;
    logic rlast;
    logic rvalid;
  } read_reply_t;

  typedef struct packed {
    axi_address_t aw;
    logic [63:0] wdata;
    logic [7:0] wstrb;
    logic wlast;
    logic wvalid;
    logic bready;
  } write_request_t;

  typedef struct packed {
    logic awready;
    logic wready;
    logic [1:0] bresp;
    logic bvalid;
  } write_reply_t;
endpackage
