// SPDX-License-Identifier: Apache-2.0
// Defaults. A build writes this package anew for its engine.
package gw_engine_config_pkg;
  // Output channels that are computed at once: 4, 8 or 16.
  localparam int LANES = 16;
  // Whether a DSP multiplies two weights at once.
  localparam bit PACKING = 1'b1;
endpackage
