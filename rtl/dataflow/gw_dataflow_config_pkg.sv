// SPDX-License-Identifier: Apache-2.0
// Defaults. A build writes this package anew for its part.
package gw_dataflow_config_pkg;
  // Whether the part's carry chains have a whole LUT before each bit.
  localparam bit LUT_BEFORE_CARRY = 1'b1;
endpackage
