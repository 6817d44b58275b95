// SPDX-License-Identifier: Apache-2.0
// Arithmetic and types that the dataflow kernels share.
package gw_dataflow_pkg;
  import gw_dataflow_config_pkg::LUT_BEFORE_CARRY;

  typedef logic [62:0] sum_t;

  // A write to one 32-bit word of the reloadable tables.
  typedef struct packed {
    logic valid;
    logic [25:0] address;
    logic [31:0] data;
  } load_t;

  // One cycle of a tiled core's work. The `ends_` flags are set only with `valid`.
  typedef struct packed {
    logic valid;
    logic ends_result;
    logic ends_tile;
    logic ends_frame;  // the frame's last result, in the last tile
  } step_t;

  // a + b on a carry chain of its own, at one LUT for each bit of b.
  // Yosys merges consecutive plain additions into full-adder trees of twice the size, and may swap their
  // operands. The extra low bit stops the merge. The subtraction keeps a on the chain's bypass input, so
  // the logic that makes b shares the adder's LUT. Without such a LUT it would only add inverters.
  function automatic sum_t add(input sum_t a, input sum_t b);
    return sum_t'((LUT_BEFORE_CARRY ? {a, 1'b0} - ~{b, 1'b0} : {a, 1'b1} + {b, 1'b0}) >> 1);
  endfunction

  function automatic int bits_for(input longint highest);
    return highest > 0 ? $clog2(highest + 1) : 1;
  endfunction

  function automatic int smaller(input int a, input int b);
    return a < b ? a : b;
  endfunction

  function automatic int ceil_div(input int a, input int b);
    return (a + b - 1) / b;
  endfunction
endpackage
