// SPDX-License-Identifier: Apache-2.0
// Types of the nearest-neighbour search. Memory is counted in words of four 64-bit slots and in lines of 16 words.
package gw_knn_pkg;
  // verilator lint_off UNUSEDPARAM
  localparam int LANES = 16;  // queries that one branch answers at once
  localparam int CELLS = 8;  // neighbours that one lane keeps; two lanes join for more
  localparam int WORDS_PER_LINE = 16;
  localparam int MAX_BRANCHES = 8;
  localparam logic [3:0] ROOT_LEVEL = 14;  // a node's level is the bit of the coordinates that it splits by
  localparam logic [1:0] NO_NEIGHBOUR = 2'b11;  // the top bits of no real distance
  // verilator lint_on UNUSEDPARAM

  typedef logic [255:0] word_t;
  typedef logic [26:0] address_t;  // of a word
  typedef logic [22:0] line_t;
  typedef logic [14:0] coordinate_t;
  typedef coordinate_t [2:0] position_t;
  typedef logic [18:0] index_t;
  typedef logic [19:0] count_t;

  // The host leaves `spare` and each `extra` at zero. WITHIN the tree they hold a point's index, and in exact
  // mode a query's `spare` receives its search radius.
  typedef struct packed {
    logic extra;
    coordinate_t value;
  } field_t;
  typedef struct packed {
    logic [15:0] spare;
    field_t [2:0] axis;
  } slot_t;

  // Neighbours are ordered by squared distance and then by index, so the order of candidates does not matter.
  typedef struct packed {
    logic [31:0] distance;
    index_t index;
  } key_t;

  // A node is one word of eight children, by octant {z, y, x}. An empty octant is a leaf of no points.
  typedef struct packed {
    logic inner;
    logic [3:0] crowding;  // half the logarithm of its number of points
    address_t address;
  } inner_t;
  typedef struct packed {
    logic inner;
    logic [7:0] count;
    line_t line;
  } leaf_t;

  // A burst stays within a line, and so within a channel.
  typedef struct packed {
    address_t address;
    logic [4:0] words;
  } burst_t;

  // A node that is still to be split, with the place for its record.
  typedef struct packed {
    line_t source;
    count_t count;
    address_t node;
  } job_t;

  // A run of queries, and the place for what comes of them.
  typedef struct packed {
    line_t source, target;
    count_t count;
  } chunk_t;

  typedef struct packed {
    position_t position;
    logic ends_group, ends_chunk;
  } query_t;

  // NEARBY returns the best of the leaves near each query. Exact mode is two sweeps: MEASURE does the same but
  // keeps only the distance to the last neighbour, and WITHIN visits every leaf within that distance.
  typedef enum logic [1:0] {
    NEARBY,
    MEASURE,
    WITHIN
  } sweep_t;

  typedef struct packed {
    count_t points, queries;
    line_t points_at, queries_at, results_at, nodes_at, heap_at, heap_end;
    logic [4:0] k;
    logic [6:0] leaf_points;
    logic [7:0] reach;
    logic [4:0] group_size;
    coordinate_t span;
    logic [7:0] chunk_lines;
    logic [4:0] burst_words;
    logic cached;
    logic [MAX_BRANCHES-1:0] branch_mask;
    logic [4:0] channel_mask;
  } settings_t;

  // verilator lint_off UNUSEDSIGNAL
  function automatic position_t position_of(slot_t slot);
    return {slot.axis[2].value, slot.axis[1].value, slot.axis[0].value};
  endfunction

  function automatic index_t index_of(slot_t slot);
    return {slot.spare, slot.axis[2].extra, slot.axis[1].extra, slot.axis[0].extra};
  endfunction

  function automatic logic [3:0] crowding_of(count_t count);
    crowding_of = '0;
    for (int i = 1; i < 10; i++) if (count[2*i+:2] != '0) crowding_of = 4'(i);
  endfunction

  // The lines set aside for each child of a node: enough for all its points, and odd, so that the children
  // spread over the channels and the cache.
  function automatic logic [13:0] stride_of(count_t count);
    return 14'((count + 20'd63) >> 6) | 14'd1;
  endfunction
  // verilator lint_on UNUSEDSIGNAL

  function automatic logic [2:0] lowest_of(logic [7:0] set);
    lowest_of = '0;
    for (int i = 7; i >= 0; i--) if (set[i]) lowest_of = 3'(i);
  endfunction
endpackage
