// SPDX-License-Identifier: Apache-2.0
// The packet and the port numbers of the network on chip.
//
// A packet is one word: {targets, kind, payload}. `targets` has a bit for each endpoint: bit c is core c,
// and the top bit is the host. Core 4 * (row * COLUMNS + column) + leaf hangs on the tree router of that
// column and row. The network reads only `targets`, and delivers the word unchanged.
package gw_noc_pkg;
  // verilator lint_off UNUSEDPARAM
  localparam int KIND_BITS = 2;
  typedef enum logic [KIND_BITS-1:0] {
    KIND_SPIKE = 0,
    KIND_WEIGHT = 1,
    KIND_INSTRUCTION = 2,
    KIND_REPLY = 3
  } kind_t;

  // A mesh router has the four directions and then LOCAL: two links to its tree router, or one to its
  // core in a plain mesh. A tree router has its LEAVES cores and then those two links.
  localparam int NORTH = 0, EAST = 1, SOUTH = 2, WEST = 3, LOCAL = 4;
  localparam int LEAVES = 4, PORTS = 6;
  localparam int COUNTER_BITS = 32;
  // verilator lint_on UNUSEDPARAM

  function automatic int packet_bits(int cores, int payload_bits);
    return cores + 1 + KIND_BITS + payload_bits;
  endfunction
endpackage
